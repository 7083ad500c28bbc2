"""The paper's recurrent networks. TensorFlow is imported only where one is trained."""

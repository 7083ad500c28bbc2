format: jb-book
root: index
parts:
  - caption: The paper's steps
    chapters:
      - file: chapters/conversion
      - file: chapters/preprocessing
      - file: chapters/lstm
      - file: chapters/gru
      - file: chapters/comparison
  - caption: The claim tested
    chapters:
      - file: chapters/hindcast
      - file: chapters/placebo
      - file: chapters/stations
      - file: chapters/moon
  - caption: Use it yourself
    chapters:
      - file: chapters/forecast
      - file: chapters/outlook
  - caption: Manual
    chapters:
      - file: manual/install
      - file: manual/your-station
      - file: manual/your-model
      - file: manual/formats
      - file: manual/quality
      - file: manual/commands
      - file: manual/api
      - file: manual/bulletin
      - file: manual/many-stations
      - file: manual/outlook-model
      - file: manual/performance
      - file: manual/data
      - file: manual/limits
  - caption: Reference
    chapters:
      - file: chapters/gauges
      - file: glossary
      - file: references
      - file: ringkasan

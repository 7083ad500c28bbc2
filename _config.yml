title: Lunar months and rain
author: the lunarbook contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [_build]
bibtex_bibfiles: [references.bib]

execute:
  execute_notebooks: "off"  # the extension runs the chapters, with papermill

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

launch_buttons:
  binderhub_url: ""

sphinx:
  extra_extensions: [lunarbook.publishing.extension, sphinx.ext.autodoc]
  recursive_update: true
  config:
    # The default study. Any parameter of the chapters may be set here.
    lunarbook_parameters:
      station: bogor
      effort: standard
    templates_path: [_templates]
    html_use_index: false
    smartquotes_action: qe  # an option such as --name keeps its hyphens
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    nb_merge_streams: true
    html_math_renderer: mathml
    bibtex_reference_style: author_year
    autodoc_typehints: none
    autodoc_mock_imports: [lunarbook.networks.backend]  # or each build would load TensorFlow
    html_context:
      default_mode: auto
    html_theme_options:
      navbar_persistent: []  # or the theme adds a second search box and a dead menu button

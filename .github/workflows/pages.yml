name: Publish the book

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - run: make lint test
      - id: pages
        uses: actions/configure-pages@v6
      - run: make book
        env:
          LUNARBOOK_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
          LUNARBOOK_SITE: ${{ steps.pages.outputs.base_url }}
      - run: .venv/bin/pytest -q -m slow tests/publishing/test_site.py
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

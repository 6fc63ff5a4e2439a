# Publishes the course as a site. It needs Settings ▸ Pages ▸ Source set to "GitHub Actions": see docs/hosting.md.
name: Pages

on:
  push:
  workflow_dispatch:

permissions: {}

jobs:
  build:
    if: github.event_name == 'workflow_dispatch' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 90
    concurrency:
      group: pages-build
      cancel-in-progress: true
    permissions:
      contents: read
      pages: read
    steps:
      - name: Stop now if Pages is not turned on
        uses: actions/configure-pages@v6
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: make site
      - name: Refuse a site whose checks are off
        run: test -f site/python/manifest.json
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  publish:
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages-publish
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

site_name: Tilework
site_description: Runs programs written for Tenstorrent cards on any CPU
site_dir: build/site
use_directory_urls: false # so that the folder can be opened with no server
extra_css: [site.css]
hooks: [tools/manual.py]
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [pymdownx.superfences, tables, toc]
validation:
  nav:
    omitted_files: warn
  anchors: warn
nav:
  - Quick start: index.md
  - Installing and settings: using.md
  - Troubleshooting: troubleshooting.md
  - Tilework in your CI: ci.md
  - Tutorials: [tutorials/fit.md, tutorials/race.md, tutorials/triton.md, tutorials/mesh.md]
  - TT-NN: [ops.md, conformance.md, runtime.md, meshes.md, numerics.md]
  - Metalium: [metalium.md, kernels.md, compute.md, fabric.md, own-ops.md, debugging.md]
  - tt-train: [autograd.md, training.md, hosts.md]
  - Triton: [triton.md, gpu.md, opt.md]
  - Tools: [sanitizer.md, estimates.md, profile.md]
  - Python API: [api/tilework.md, api/ttnn.md, api/ttml.md, op-table.md]
  - Evidence: [comparison.md, compatibility.md, performance.md, mutants.md]
  - The project: [CHANGELOG.md, CONTRIBUTING.md, architecture.md]

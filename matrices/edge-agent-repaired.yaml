version: 1
release: demo
namespace: apps
matrix:
  axes:
    gpu:
      "off": {}
      nvidia: {set: {gpu.enabled: true, gpu.vendor: nvidia}}
      amd: {set: {gpu.enabled: true, gpu.vendor: amd}}
    upgrades:
      auto: {}
      manual: {set: {autoUpgrade.enabled: false}}

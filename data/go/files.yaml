# Which files of a Go source folder are read. Names may hold * and ?.

skippedFolders: [".?*", "_*", vendor, node_modules, testdata, fake, fakes, mock, mocks]
# Tests, other systems, and large generated files that make no request.
skippedFiles:
  [".*", "_*", "*_test.go", "*_windows.go", "*_darwin.go", "*_freebsd.go", "*_js.go", "*_wasm.go", "zz_generated?deepcopy*",
   "*zz_generated?openapi.go", "openapi_generated.go", "generated.pb.go", "*_swagger_doc_generated.go", "*bindata.go"]
# These say which main package an image runs.
buildFiles: ["*Dockerfile*", "*.dockerfile", "*Containerfile*", Makefile, "*.mk", "*goreleaser.y*ml", .ko.yaml]

# Build tags in an image for Linux. Any other tag may be set or not.
setTags: [linux, unix]
unsetTags: [ignore, tools, mage, windows, darwin, freebsd, js, wasm, test, e2e, integration, gofuzz]

# A package that one of these wrote is known by the names of its methods.
clientGenerators: [client-gen, informer-gen, lister-gen, applyconfiguration-gen]

# A main package below one of these folders is not what a chart installs, unless a build file says so.
sideFolders: [hack, tools, tool, test, tests, e2e, example, examples, docs, scripts, build, samples, demo, third_party]

# Words that many projects use for their binaries and images, so that they prove no match by themselves.
genericWords: [manager, controller, operator, server, app, main, agent, webhook, api, cmd, bin, k8s, kube, kubernetes, go, amd64, arm64]

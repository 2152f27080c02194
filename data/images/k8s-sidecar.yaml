version: 1
name: k8s-sidecar
images: [k8s-sidecar, "*kiwigrid-k8s-sidecar"]
commands: ["python*"]
complete: true
checkedUpTo: 2.10.1
otherIdentity: [$KUBECONFIG]
sources:
  - {repository: kiwigrid/k8s-sidecar, ref: 2.10.1, paths: [src/resources.py, src/sidecar.py]}
rules:
  - each:
      searched: {from: [$NAMESPACE, pod.namespace], split: ","}
      kind: {default: [configmap, secret]}
    let:
      wanted: {from: $RESOURCE, default: configmap}
    when: {wanted: [both, <kind>]}
    because: it copies labelled objects into files
    firstOf:
      - when: {searched: [ALL]}
        needs: [{verbs: [list], resources: [<kind>s]}]
        rules: [{unless: {$METHOD: [LIST, SLEEP]}, needs: [{verbs: [watch], resources: [<kind>s]}]}]
      - versions: ">=1.29"
        when: {$RESOURCE_NAME: true}
        let:
          entries: {from: $RESOURCE_NAME, split: ","}
        firstOf:
          # An entry is NAME, KIND/NAME or NAMESPACE/KIND/NAME; with none that applies, the program lists.
          - each: {entry: {from: entries}}
            let:
              bare: {from: entry, capture: '^([^/]+)$'}
              name: {from: entry, capture: '([^/]+)$'}
            whenAny: {bare: true, entry: [<kind>/*, <searched>/*/*]}
            needs: [{verbs: [get], resources: [<kind>s], namespace: <searched>, name: <name>}]
          - needs: [{verbs: [list], resources: [<kind>s], namespace: <searched>}]
      - needs: [{verbs: [list], resources: [<kind>s], namespace: <searched>}]
        rules:
          - unless: {$METHOD: [LIST, SLEEP]}
            needs: [{verbs: [watch], resources: [<kind>s], namespace: <searched>}]
  - when: {$SCRIPT: true}
    partial: it runs the script that SCRIPT names

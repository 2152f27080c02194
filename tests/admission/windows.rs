//! Windows pods, HostProcess and gMSA. What the API server rejects is compared with a real one in tests/cluster.

use crate::{WEB, audit, deployment, grant, namespace};

const PLACEMENT: &str = "windows-placement";
const UNCHECKED: &str = "gmsa-unchecked";
const OS: &str = "os: {name: windows}";
const PLACED: &str = "os: {name: windows}, nodeSelector: {kubernetes.io/os: windows}";
const GMSA: &str = "securityContext: {windowsOptions: {gmsaCredentialSpecName: billing}}";
const WEBHOOK: &str = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: gmsa},\n  \
    webhooks: [{name: admission-webhook.windows-gmsa.sigs.k8s.io,\n    \
    namespaceSelector: {matchExpressions: [{key: gmsa-webhook, operator: NotIn, values: [disabled]}]}}]}";

fn may_use(subject: &str, names: &str) -> String {
    grant(
        "",
        subject,
        &format!(
            "apiGroups: [windows.k8s.io], resources: [gmsacredentialspecs], verbs: [use], resourceNames: [{names}]"
        ),
    )
}

#[test]
fn an_ordinary_windows_deployment_gets_no_finding() {
    let pod = deployment("", PLACED, "securityContext: {windowsOptions: {runAsUserName: ContainerUser}}");
    assert_eq!(audit(&[&pod], &["--pod-security", "baseline"]).0["findings"], serde_json::json!([]));
}

#[test]
fn only_a_selector_affinity_or_runtime_class_places_a_pod() {
    let with = |spec: &str| deployment("", &format!("{OS}, {spec}"), "");
    let affinity = |terms: &[&str]| {
        let terms =
            terms.iter().map(|term| format!("{{matchExpressions: [{{{term}}}]}}")).collect::<Vec<_>>().join(", ");
        with(&format!(
            "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{terms}]}}}}}}"
        ))
    };
    let os = "key: kubernetes.io/os, operator: In, values: [windows]";
    let build = "key: node.kubernetes.io/windows-build, operator: In, values: [10.0.20348]";
    let class = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: win}, scheduling: {nodeSelector: {kubernetes.io/os: windows}}}";
    audit(&[&affinity(&[os, build])], &[]).lacks(PLACEMENT);
    audit(&[&with("runtimeClassName: win"), class], &[]).lacks(PLACEMENT);
    audit(&[&with("runtimeClassName: win")], &[]).has(PLACEMENT, "info", &["RuntimeClass win"]);
    audit(&[&with("tolerations: [{key: os, value: windows}]")], &[]).has(PLACEMENT, "high", &["`os.name: windows`"]);
    audit(&[&affinity(&[build, "key: zone, operator: Exists"])], &[]).has(
        PLACEMENT,
        "high",
        &["10.0.20348 (Server 2022)"],
    );
    audit(&[&with("nodeSelector: {kubernetes.io/os: linux}")], &[]).has(PLACEMENT, "high", &["keeps it off Windows"]);
    audit(&[&deployment("", "nodeSelector: {kubernetes.io/os: linux}", GMSA)], &[]).lacks(PLACEMENT);
}

#[test]
fn the_kubelet_refuses_the_administrator_as_non_root() {
    let pod = deployment(
        "",
        PLACED,
        "securityContext: {runAsNonRoot: true, windowsOptions: {runAsUserName: ContainerAdministrator}}",
    );
    audit(&[&pod], &[]).has("windows-invalid-field", "medium", &["kubelet"]);
}

#[test]
fn host_process_is_rated_by_identity_and_carries_its_evidence() {
    let secrets = grant("Cluster", WEB, "apiGroups: [''], resources: [secrets], verbs: [list]");
    let level = namespace("labels: {pod-security.kubernetes.io/enforce: privileged}");
    for (identity, severity) in [
        (r"nt authority\system", "high"),
        (r"NT AUTHORITY\NetworkService", "medium"),
        (r"NT AUTHORITY\Local service", "low"),
    ] {
        let container =
            format!("securityContext: {{windowsOptions: {{hostProcess: true, runAsUserName: '{identity}'}}}}");
        let pod = deployment("", &format!("{PLACED}, hostNetwork: true"), &container);
        let evidence = [
            identity,
            "container level (main)",
            "hostNetwork: true",
            "a node selector",
            "apps: privileged",
            "can list secrets",
        ];
        audit(&[&pod, &secrets, &level], &[]).has("host-process", severity, &evidence);
    }
}

#[test]
fn each_credential_spec_is_a_need() {
    let pod = deployment("", &format!("{PLACED}, automountServiceAccountToken: false"), GMSA);
    audit(&[&pod, &may_use(WEB, "payroll")], &[]).lacks("missing-token").has(
        "missing-permission",
        "high",
        &["billing"],
    );
    assert_eq!(audit(&[&pod, &may_use(WEB, "billing"), WEBHOOK], &[]).0["findings"], serde_json::json!([]));
    let skipped = audit(&[&pod, WEBHOOK, &namespace("labels: {gmsa-webhook: disabled}")], &[]);
    skipped.lacks("missing-permission").has(UNCHECKED, "medium", &["skips apps"]);
}

#[test]
fn use_of_every_spec_or_by_a_broad_group_is_a_wildcard() {
    let (pod, group) = (deployment("", PLACED, GMSA), |name| format!("{{kind: Group, name: '{name}'}}"));
    audit(&[&pod, &may_use(WEB, "")], &[]).has("gmsa-wildcard", "high", &["every gMSA credential spec"]);
    audit(&[&may_use(&group("system:authenticated"), "billing")], &[]).has("gmsa-wildcard", "high", &["every pod"]);
    audit(&[&may_use(&group("system:serviceaccounts:apps"), "billing")], &[]).has("gmsa-wildcard", "medium", &[]);
    audit(&[&may_use(&group("billing-team"), "billing")], &[]).lacks("gmsa-wildcard");
}

#[test]
fn what_the_webhook_does_not_check_is_noted() {
    audit(&[&deployment("", PLACED, GMSA)], &[]).has(UNCHECKED, "info", &["webhook is not in the input"]);
    let init = deployment("", &format!("{PLACED}, initContainers: [{{name: init, {GMSA}}}]"), "");
    audit(&[&init, WEBHOOK], &[]).lacks("missing-permission").has(
        UNCHECKED,
        "medium",
        &["never reads init containers"],
    );
    let inline = audit(
        &[&deployment("", PLACED, "securityContext: {windowsOptions: {gmsaCredentialSpec: corp-domain}}"), WEBHOOK],
        &[],
    );
    inline.has(UNCHECKED, "medium", &["inline"]);
    assert!(!inline.0.to_string().contains("corp-domain"));
}

#[test]
fn an_inline_spec_is_compared_with_the_named_one() {
    let named =
        "{apiVersion: windows.k8s.io/v1, kind: GMSACredentialSpec, metadata: {name: billing}, credspec: {Sid: one}}";
    for (sid, severity) in [("one", "low"), ("two", "high")] {
        let options = format!(r#"gmsaCredentialSpecName: billing, gmsaCredentialSpec: '{{"Sid": "{sid}"}}'"#);
        let pod = deployment("", PLACED, &format!("securityContext: {{windowsOptions: {{{options}}}}}"));
        audit(&[&pod, named, WEBHOOK], &[]).has(UNCHECKED, severity, &["named spec"]);
    }
}

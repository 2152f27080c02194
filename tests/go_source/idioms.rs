//! Each way in which Go code makes a request.

use crate::{items, listing, manifests, needs_of, program, required, rule, text};

fn assert_needs(cases: &[(&str, &str)]) {
    for (body, expected) in cases {
        assert_eq!(needs_of(&program("", body), ""), *expected, "{body}");
    }
}

#[test]
fn a_typed_clientset_sends_the_verb_of_its_method() {
    assert_needs(&[
        (r#"clients.AppsV1().Deployments(ns).Get(ctx, "a", opts)"#, "get deployments.apps"),
        ("pods := clients.CoreV1().Pods(ns)\npods.DeleteCollection(ctx, a, b)", "deletecollection pods"),
        ("clients.CoreV1().ConfigMaps(ns).Apply(ctx, it, opts)", "patch configmaps"),
        ("clients.CoreV1().Nodes().UpdateStatus(ctx, it, opts)", "update nodes/status"),
        (r#"clients.AppsV1().StatefulSets(ns).GetScale(ctx, "a", opts)"#, "get statefulsets/scale.apps"),
        (r#"clients.CoreV1().Pods(ns).GetLogs("a", opts)"#, "get pods/log"),
        ("clients.PolicyV1().Evictions(ns).Evict(ctx, it)", "create pods/eviction"),
        (r#"clients.CoreV1().ServiceAccounts(ns).CreateToken(ctx, "a", it, opts)"#, "create serviceaccounts/token"),
        (r#"clients.CoreV1().Pods(ns).Patch(ctx, "a", kind, data, opts, "status")"#, "patch pods/status"),
        (r#"clients.CoreV1().Pods(ns).Patch(ctx, "a", kind, data, opts, "")"#, "patch pods"),
        ("clients.EventsV1().Events(ns).Create(ctx, it, opts)", "create events.events.k8s.io"),
        (
            r#"clients.CoreV1().RESTClient().Post().Resource("pods").Name(n).SubResource("exec").URL()"#,
            "create pods/exec",
        ),
    ]);
}

#[test]
fn informers_and_watches_list_and_watch() {
    assert_needs(&[
        (
            "informers.NewSharedInformerFactory(clients, 0).Batch().V1().Jobs().Lister()",
            "list jobs.batch, watch jobs.batch",
        ),
        (
            "ctrl.NewControllerManagedBy(mgr).For(&corev1.Pod{}).Owns(&batchv1.Job{}).Complete(nil)",
            "list jobs.batch, list pods, watch jobs.batch, watch pods",
        ),
        (r#"mgr.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, "a", f)"#, "list pods, watch pods"),
    ]);
}

#[test]
fn a_cached_read_is_told_from_a_direct_one() {
    assert_needs(&[
        ("mgr.GetClient().Get(ctx, key, &corev1.Secret{})", "list secrets, watch secrets"),
        ("mgr.GetAPIReader().Get(ctx, key, &corev1.Secret{})", "get secrets"),
        ("c, _ := client.New(config, client.Options{})\nvar l corev1.PodList\nc.List(ctx, &l)", "list pods"),
        (
            "m, _ := ctrl.NewManager(config, ctrl.Options{Client: client.Options{Cache: &client.CacheOptions{\n\
             DisableFor: []client.Object{&corev1.Secret{}}}}})\nm.GetClient().Get(ctx, key, &corev1.Secret{})",
            "get secrets",
        ),
        ("mgr.GetClient().Status().Patch(ctx, &appsv1.Deployment{}, p)", "patch deployments/status.apps"),
        (r#"mgr.GetClient().SubResource("eviction").Create(ctx, &corev1.Pod{}, it)"#, "create pods/eviction"),
        (
            "controllerutil.CreateOrUpdate(ctx, mgr.GetClient(), &corev1.Service{}, f)",
            "create services, list services, update services, watch services",
        ),
    ]);
}

#[test]
fn a_field_that_holds_both_kinds_of_client_is_served_by_either_grant() {
    let main = program(
        "type Resolver struct{ c client.Reader }\nfunc (r *Resolver) Read() { r.c.Get(nil, key, &corev1.Secret{}) }",
        "(&Resolver{c: mgr.GetAPIReader()}).Read()\n(&Resolver{c: mgr.GetClient()}).Read()",
    );
    for (verbs, is_enough) in [("get", true), ("list, watch", true), ("list", false)] {
        let accounts = listing(&[("main.go", &main), ("all.yaml", &manifests("", &rule(verbs, "secrets")))]);
        let mut rows = items(&accounts[0]["permissions"]).iter().filter(|row| row["refusal"] != "tolerated");
        assert_eq!(rows.all(|row| row["granted"] == true), is_enough, "{verbs}");
    }
}

#[test]
fn dynamic_clients_and_unstructured_objects_name_their_resource() {
    assert_needs(&[
        (
            "gvr := schema.GroupVersionResource{Group: \"a.io\", Version: \"v1\", Resource: \"mice\"}\n\
             dynamic.NewForConfigOrDie(config).Resource(gvr).Namespace(ns).Delete(ctx, n, opts)",
            "delete mice.a.io",
        ),
        (
            "u := &unstructured.Unstructured{}\n\
             u.SetGroupVersionKind(schema.GroupVersionKind{Group: \"a.io\", Kind: \"Policy\"})\n\
             mgr.GetClient().Create(ctx, u)",
            "create policies.a.io",
        ),
        (
            r#"dynamic.New(c).Resource(schema.GroupVersionResource{Group: g(), Resource: "jobs"}).List(ctx, o)"#,
            "list jobs.batch",
        ),
        (r#"dynamic.New(c).Resource(schema.GroupVersionResource{Group: g(), Resource: ""}).List(ctx, o)"#, ""),
    ]);
}

#[test]
fn libraries_make_requests_of_their_own() {
    let leases = "create leases.coordination.k8s.io, get leases.coordination.k8s.io, update leases.coordination.k8s.io";
    assert_needs(&[
        (r#"mgr.GetEventRecorderFor("a").Eventf(it, a, b, c)"#, "create events, patch events"),
        (r#"mgr.GetEventRecorderFor("a")"#, ""),
        ("ctrl.NewManager(config, ctrl.Options{LeaderElection: true})", leases),
        ("ctrl.NewManager(config, ctrl.Options{LeaderElection: false})", ""),
        ("use(&resourcelock.LeaseLock{})", leases),
        ("ctrl.SetControllerReference(&batchv1.Job{}, child, scheme)", "update jobs/finalizers.batch"),
        ("metav1.NewControllerRef(&batchv1.Job{}, kind)", "update jobs/finalizers.batch"),
    ]);
}

#[test]
fn an_old_controller_runtime_locks_a_config_map() {
    let main = program("", "ctrl.NewManager(config, ctrl.Options{LeaderElection: true})");
    let go_mod = crate::GO_MOD.replace("v0.21.0", "v0.6.3");
    let accounts = listing(&[("go.mod", &go_mod), ("main.go", &main), ("all.yaml", &manifests("", ""))]);
    assert_eq!(required(&accounts[0]), "create configmaps, get configmaps, update configmaps");
}

#[test]
fn markers_count_as_written_and_rules_only_if_a_role_is_written() {
    let marker = "// +kubebuilder:rbac:groups=core,resources=pods;services,verbs=get;*\nfunc other() {}";
    assert_eq!(needs_of(&program(marker, ""), ""), "get pods, get services");
    let role = r#"role := &rbacv1.Role{Rules: []rbacv1.PolicyRule{
        {APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get"}}}}"#;
    assert_needs(&[
        (role, ""),
        (&format!("{role}\nmgr.GetClient().Create(ctx, role)"), "create roles.rbac.authorization.k8s.io, get pods"),
    ]);
}

#[test]
fn a_wrapper_is_followed_once_for_each_kind() {
    let wrappers = "
        func remove[T client.Object](c client.Client, it T) { c.Delete(nil, it) }
        func save(c client.Client, it client.Object) { c.Update(nil, it) }
        type Store[T any, P interface{ *T; client.Object }] struct{ c client.Client }
        func (s Store[T, P]) Add() { s.c.Create(nil, P(new(T))) }";
    let body = "c := mgr.GetClient()\nremove(c, &corev1.Pod{})\nsave(c, &corev1.Secret{})\n\
                Store[batchv1.Job, *batchv1.Job]{c}.Add()\nuse(Store[corev1.Node, *corev1.Node]{c})";
    let main = program(wrappers, body);
    let accounts = listing(&[("main.go", &main), ("all.yaml", &manifests("", ""))]);
    assert_eq!(required(&accounts[0]), "create jobs.batch, delete pods, update secrets");
    let removal = items(&accounts[0]["permissions"]).iter().find(|row| row["verb"] == "delete").expect("a need");
    let line = main.lines().position(|line| line.starts_with("remove(c")).expect("the call") + 1;
    assert_eq!(removal["location"], serde_json::json!({"file": "main.go", "line": line}));
}

#[test]
fn a_generated_clientset_is_known_by_its_shape_and_calls_nothing_itself() {
    let main = "package main\nimport \"example.com/widget-operator/client/versioned\"\n\
                func main() { versioned.NewForConfigOrDie(nil).ToysV1().Mice(ns).List(nil, opts) }";
    let generated = "// Code generated by client-gen. DO NOT EDIT.\n\npackage versioned\n\
                     import \"k8s.io/client-go/rest\"\nimport _ \"example.com/widget-operator/apis/toys/v1\"\n\
                     func NewForConfigOrDie(c rest.Interface) { c.Delete().Resource(\"mice\").Do() }";
    let types = "// +groupName=toys.example.com\npackage v1\n\
                 // +kubebuilder:resource:path=mice\ntype Mouse struct{ metav1.TypeMeta }";
    let accounts = listing(&[
        ("main.go", main),
        ("client/versioned/clientset.go", generated),
        ("apis/toys/v1/types.go", types),
        ("all.yaml", &manifests("", "")),
    ]);
    assert_eq!(required(&accounts[0]), "list mice.toys.example.com");
}

#[test]
fn a_kind_from_another_project_is_not_taken_for_a_built_in_one() {
    let main = "package main\nimport (\n ctrl \"sigs.k8s.io/controller-runtime\"\n\
                serving \"knative.dev/serving/pkg/apis/serving/v1\"\n other \"example.org/other/api/v1\"\n)\n\
                func main() { m, _ := ctrl.NewManager(nil, nil)\n\
                m.GetClient().Create(nil, &serving.Service{})\nm.GetClient().Delete(nil, &other.Job{}) }";
    assert_eq!(needs_of(main, ""), "create services.serving.knative.dev, delete jobs.unknown-group");
}

#[test]
fn a_call_whose_kind_is_chosen_at_run_time_is_a_gap_with_its_line() {
    let main = program("", "mgr.GetClient().Create(ctx, decode(os.Stdin))");
    let accounts = listing(&[("main.go", &main), ("all.yaml", &manifests("", ""))]);
    assert_eq!(accounts[0]["needs"], "partial");
    let gap = items(&accounts[0]["gaps"]).iter().find(|gap| text(&gap["reason"]).contains("`Create`")).expect("a gap");
    assert_eq!(gap["location"]["line"], main.lines().count() - 1);
}

#[test]
fn a_client_of_unknown_origin_counts_only_for_a_kind_that_is_known() {
    let body = "lost().Create(ctx, &corev1.Pod{})\nlost().Create(ctx, &pb.CreateThingRequest{})";
    assert_eq!(needs_of(&program("import pb \"example.org/things/api/v1\"", body), ""), "create pods");
}

#[test]
fn a_method_that_is_handed_on_is_called() {
    assert_needs(&[("pages(ctx, clients.CoreV1().Nodes().List)", "list nodes")]);
}

#[test]
fn a_client_from_another_kubeconfig_needs_nothing_of_the_account() {
    let import = r#"import "k8s.io/client-go/tools/clientcmd""#;
    let body = "remote, _ := clientcmd.RESTConfigFromKubeConfig(data)\nc, _ := client.New(remote, client.Options{})\n\
                c.Create(ctx, &corev1.Pod{})\nkubernetes.NewForConfigOrDie(remote).CoreV1().Nodes().List(ctx, opts)";
    assert_eq!(needs_of(&program(import, body), ""), "");
}

#[test]
fn a_test_of_the_type_sends_each_kind_its_own_way() {
    let helpers = [
        "switch o.(type) { case *batchv1.Job: c.Delete(nil, o); default: c.Update(nil, o) }",
        "switch o.(type) { case *batchv1.Job: c.Delete(nil, o); return }\nc.Update(nil, o)",
        "if _, ok := o.(*batchv1.Job); ok { c.Delete(nil, o); return }\nc.Update(nil, o)",
    ];
    for helper in helpers {
        let ensure = format!("func ensure(c client.Client, o client.Object) {{\n{helper}\n}}");
        let body = "ensure(mgr.GetClient(), &batchv1.Job{})\nensure(mgr.GetClient(), &corev1.Service{})";
        assert_eq!(needs_of(&program(&ensure, body), ""), "delete jobs.batch, update services", "{helper}");
    }
}

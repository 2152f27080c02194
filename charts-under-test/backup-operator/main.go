// Command backup-operator starts a backup Job for each PersistentVolumeClaim that asks for one.
package main

import (
	"context"
	"flag"
	"log"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type reconciler struct {
	client.Client
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var claim corev1.PersistentVolumeClaim
	if err := r.Get(ctx, request.NamespacedName, &claim); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	name := claim.Annotations["example.com/backup-settings"]
	if name == "" {
		return ctrl.Result{}, nil
	}
	var settings corev1.ConfigMap
	if err := r.Get(ctx, client.ObjectKey{Namespace: claim.Namespace, Name: name}, &settings); err != nil {
		return ctrl.Result{}, err
	}
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name + "-backup"}}
	job.Spec.Template.Spec = corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Containers:    []corev1.Container{{Name: "backup", Image: settings.Data["image"], Args: []string{claim.Name}}},
	}
	return ctrl.Result{}, client.IgnoreAlreadyExists(r.Create(ctx, job))
}

func main() {
	elect := flag.Bool("leader-elect", false, "Run one replica at a time")
	flag.Parse()
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{LeaderElection: *elect, LeaderElectionID: "backup"})
	if err != nil {
		log.Fatal(err)
	}
	claims := ctrl.NewControllerManagedBy(manager).For(&corev1.PersistentVolumeClaim{})
	if err := claims.Complete(&reconciler{manager.GetClient()}); err != nil {
		log.Fatal(err)
	}
	log.Fatal(manager.Start(ctrl.SetupSignalHandler()))
}

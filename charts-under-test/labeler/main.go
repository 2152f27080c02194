// Command labeler copies the team label of each Namespace to its PersistentVolumeClaims.
package main

import (
	"context"
	"flag"
	"log"

	corev1 "k8s.io/api/core/v1"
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
	var namespace corev1.Namespace
	if err := r.Get(ctx, client.ObjectKey{Name: claim.Namespace}, &namespace); err != nil {
		return ctrl.Result{}, err
	}
	patch := client.MergeFrom(claim.DeepCopy())
	if claim.Labels == nil {
		claim.Labels = map[string]string{}
	}
	claim.Labels["team"] = namespace.Labels["team"]
	return ctrl.Result{}, r.Patch(ctx, &claim, patch)
}

func main() {
	elect := flag.Bool("leader-elect", false, "Run one replica at a time")
	flag.Parse()
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{LeaderElection: *elect, LeaderElectionID: "labeler"})
	if err != nil {
		log.Fatal(err)
	}
	claims := ctrl.NewControllerManagedBy(manager).For(&corev1.PersistentVolumeClaim{})
	if err := claims.Complete(&reconciler{manager.GetClient()}); err != nil {
		log.Fatal(err)
	}
	log.Fatal(manager.Start(ctrl.SetupSignalHandler()))
}

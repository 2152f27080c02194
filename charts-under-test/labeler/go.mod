module example.com/labeler

go 1.24

require (
	k8s.io/api v0.33.0
	sigs.k8s.io/controller-runtime v0.21.0
)

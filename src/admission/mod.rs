//! What admission control does with a pod or a policy.

leaderElection: false

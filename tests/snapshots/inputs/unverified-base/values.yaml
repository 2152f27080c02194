edition: free

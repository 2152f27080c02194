cache: false

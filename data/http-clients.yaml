# How curl and wget are told what to send. `methods` gives the method that a flag implies; the first that is present wins.
version: 1

clients:
  curl:
    methodFlag: --request
    methods: [[--head, HEAD], [--get, GET], [--upload-file, PUT], [--data, POST], [--data-ascii, POST],
              [--data-binary, POST], [--data-raw, POST], [--data-urlencode, POST], [--form, POST], [--json, POST]]
    # Without one of these, a 403 leaves the exit status 0.
    failFlags: [--fail, --fail-with-body]
    flags:
      short: {A: --user-agent, C: --continue-at, D: --dump-header, E: --cert, F: --form, G: --get, H: --header,
              I: --head, K: --config, T: --upload-file, U: --proxy-user, X: --request, Y: --speed-limit, b: --cookie,
              c: --cookie-jar, d: --data, e: --referer, f: --fail, m: --max-time, o: --output, r: --range, u: --user,
              w: --write-out, x: --proxy, y: --speed-time, z: --time-cond}
      valued: [
        --cacert, --capath, --cert, --cert-type, --ciphers, --config, --connect-timeout, --connect-to, --continue-at,
        --cookie, --cookie-jar, --data, --data-ascii, --data-binary, --data-raw, --data-urlencode, --dump-header, --form,
        --header, --interface, --json, --keepalive-time, --key, --key-type, --limit-rate, --max-filesize, --max-redirs,
        --max-time, --netrc-file, --noproxy, --oauth2-bearer, --output, --output-dir, --proto, --proxy, --proxy-user,
        --range, --referer, --request, --resolve, --retry, --retry-delay, --retry-max-time, --speed-limit, --speed-time,
        --stderr, --time-cond, --trace, --trace-ascii, --unix-socket, --upload-file, --url, --user, --user-agent,
        --write-out,
      ]
  wget:
    methodFlag: --method
    methods: [[--spider, HEAD], [--post-data, POST], [--post-file, POST]]
    flags:
      short: {O: --output-document, P: --directory-prefix, T: --timeout, U: --user-agent, Y: --proxy, a: --append-output,
              e: --execute, i: --input-file, o: --output-file, t: --tries, w: --wait}
      valued: [
        --append-output, --body-data, --body-file, --ca-certificate, --ca-directory, --certificate, --config,
        --connect-timeout, --directory-prefix, --execute, --header, --input-file, --method, --output-document,
        --output-file, --password, --post-data, --post-file, --private-key, --proxy, --read-timeout, --timeout, --tries,
        --user, --user-agent, --wait, --waitretry,
      ]

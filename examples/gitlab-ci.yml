# Fails a merge request on new findings and shows them in its Code Quality widget. Replace OWNER.
helm-rbac:
  image:
    name: alpine/helm:3.19.0
    entrypoint: [""]
  variables:
    # A diff needs the merge base.
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # The widget compares with the report of the target branch.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - apk add --no-cache bash curl git
    - helm plugin install https://github.com/OWNER/helm-rbac --version v0.1.0
  script:
    - |
      if [ -n "$CI_MERGE_REQUEST_DIFF_BASE_SHA" ]; then
        # Without --all, the widget would call the findings of untouched charts fixed.
        helm rbac diff charts --all --fetch --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --output gitlab=code-quality.json
      else
        helm rbac audit charts --fetch --fail-on never --output gitlab=code-quality.json
      fi
  artifacts:
    when: always
    reports:
      codequality: code-quality.json

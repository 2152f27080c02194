.PHONY: demo test lint bench

# The demo chart has a fault, so the status to expect is 1: findings.
demo:
	@HELM_BIN=$$(scripts/find-helm) || exit; export HELM_BIN; \
	cargo run -q -- audit charts-under-test/edge-agent --release demo -n apps; \
	test $$? -eq 1

test:
	@scripts/test

lint:
	@scripts/lint

bench:
	@scripts/bench
	@scripts/bench-diff

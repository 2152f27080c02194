fn main() -> std::process::ExitCode {
    helm_rbac::run()
}

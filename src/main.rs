// Analysing a variant is mostly small allocations, and this allocator is much quicker at them than glibc's or musl's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    helm_rbac::run()
}

//! Bounds on untrusted input. docs/limits.md states each one.

pub const MIB: usize = 1 << 20;

/// One manifest file or stream, one unpacked chart, or the output of one render.
pub const INPUT_BYTES: usize = 64 * MIB;
pub const CHART_FILES: usize = 50_000;
/// One file of a chart, unless it is a packed subchart. Helm itself stops at 5 MiB.
pub const CHART_FILE_BYTES: usize = 8 * MIB;
pub const CHART_LINES: usize = 5_000_000;
/// Charts packed inside charts.
pub const CHART_DEPTH: usize = 16;
pub const SUBCHARTS: usize = 2_000;
/// The memory of one Helm process, where the system can cap it.
pub const HELM_MEMORY_BYTES: u64 = 2 << 30;
/// YAML nodes in one document once aliases are expanded. Each costs 100 to 200 bytes.
pub const YAML_NODES: usize = 2_000_000;
/// YAML nodes in one set of manifests, in a chart's values, or in the distinct documents of all its renders.
pub const INPUT_NODES: usize = 6_000_000;
/// Aliases may grow a document to this many times its size, plus 1 MiB.
pub const YAML_EXPANSION: usize = 64;
/// Brackets open at once, counted before parsing, because the parser's time is quadratic in them.
pub const YAML_OPEN_BRACKETS: usize = 1_000;
pub const SCRIPT_BYTES: usize = 2 * MIB;
/// Nested statements, expansions and calls in a script. What lies deeper is a gap.
pub const SCRIPT_DEPTH: usize = 120;
/// Work on the scripts of one container, in units of about one simple command. What is left over is a gap.
pub const SCRIPT_STEPS: usize = 1_000_000;
/// Nested blocks, parentheses and helpers that exploration follows in a template.
pub const TEMPLATE_DEPTH: usize = 100;
/// Work on reading one chart's templates for exploration, in units of about one action.
pub const TEMPLATE_STEPS: usize = 3_000_000;
/// Declared variants of one chart.
pub const VARIANTS: usize = 5_000;
/// States over all axes of a matrix that is covered pairwise.
pub const MATRIX_STATES: usize = 500;
/// Single permissions that one rule may multiply out to.
pub const RULE_PERMISSIONS: usize = 200_000;
/// Single permissions in all roles, and again in all that a release gives its subjects and its accounts.
pub const POLICY_PERMISSIONS: usize = 2_000_000;
pub const AGGREGATED_ROLES: usize = 500;
/// Broken references of one render that get a "did you mean".
pub const GUESSES: usize = 100;
/// The needs of all workloads of one render.
pub const NEEDS: usize = 600_000;
/// Work on the image profile of one program, in units of about one value. What is left over is a gap.
pub const PROFILE_STEPS: usize = 1_000_000;
/// Rules inside rules of an image profile, through `use` too. What lies deeper is a gap.
pub const PROFILE_DEPTH: usize = 64;
/// A longer event or line of a log counts as malformed.
pub const LOG_LINE_BYTES: usize = 8 * MIB;
/// What is kept from logs: 10 for each account's verb on a resource, and 1 for each further namespace or name.
pub const LOG_REQUESTS: usize = 500_000;
/// Files and folders below a Go source folder, without those that are skipped.
pub const GO_TREE_ENTRIES: usize = 500_000;
pub const GO_MAINS: usize = 2_000;
/// The packages that one binary imports from its own source.
pub const GO_PROGRAM_BYTES: usize = 128 * MIB;
/// A larger Go file is a gap.
pub const GO_FILE_BYTES: usize = 4 * MIB;
/// Nested Go statements, expressions and types. What lies deeper is a gap.
pub const GO_DEPTH: usize = 250;
/// Steps that the parser may spend on syntax errors in one Go file. After that the file is a gap.
pub const GO_RECOVERY_STEPS: usize = 50_000;
/// Calls, blocks and expressions in progress at once. A deeper call is followed later, without its results.
pub const GO_CALL_DEPTH: usize = 1_000;
pub const GO_STACK_BYTES: usize = 64 * MIB;
/// Each has a stack of that size.
pub const GO_THREADS: usize = 8;
/// Different argument lists that one Go function is followed with. Further ones are pooled.
pub const GO_CONTEXTS: usize = 48;
/// Expressions in one pass over a program. After that all calls are pooled, which is a gap.
pub const GO_STEPS: usize = 20_000_000;
pub const GO_PASSES: usize = 7;
/// Types that one method call is tried on.
pub const GO_RECEIVERS: usize = 512;
/// Single permissions of one marker or `PolicyRule` literal.
pub const GO_RULE_PERMISSIONS: usize = 2_000;

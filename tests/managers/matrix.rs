//! Each manager in each order, guarded per repo and globally.

use crate::tools::{self, Tool};
use crate::world::{SCOPES, World};

fn before_us(tool: &Tool) {
    for scope in SCOPES {
        let world = World::using(tool, scope);
        world.sh(tool.install).succeeds();
        world.guard();
        world.all_is_well();
        world.sh("guard-dispatch doctor").succeeds();
        world.sh("guard-dispatch uninstall --all").succeeds();
        world.their_hooks_run_once();
    }
}

fn after_us(tool: &Tool) {
    for scope in SCOPES {
        let world = World::using(tool, scope);
        world.guard();
        world.install_after_us(tool);
        world.all_is_well();
        world.sh("guard-dispatch uninstall --all").succeeds();
        world.their_hooks_run_once();
    }
}

/// Some installers fail here. None may change what runs.
fn reinstalled(tool: &Tool) {
    for scope in SCOPES {
        let world = World::using(tool, scope);
        world.sh(tool.install).succeeds();
        world.guard();
        world.sh(tool.install);
        world.all_is_well();
        world.sh(tool.force);
        world.all_is_well();
    }
}

/// Whatever the installer managed to do, `doctor` knows, and puts it right.
fn after_us_without_chain(tool: &Tool) {
    for scope in SCOPES {
        let world = World::using(tool, scope);
        world.guard();
        world.sh(tool.install);
        world.sh(tool.force);
        world.nothing_else_is_harmed();
        if world.sh("guard-dispatch doctor").code != 0 {
            world.sh("guard-dispatch doctor --fix").succeeds();
        }
        world.all_is_well();
    }
}

macro_rules! matrix {
    ($($name:ident: $tool:ident,)*) => {$(
        mod $name {
            matrix!(@each $tool: before_us after_us reinstalled after_us_without_chain);
        }
    )*};
    (@each $tool:ident: $($order:ident)*) => {$(
        #[test]
        fn $order() {
            super::$order(&super::tools::$tool);
        }
    )*};
}

matrix! {
    husky_8: HUSKY_8,
    husky_9: HUSKY_9,
    pre_commit: PRE_COMMIT,
    prek: PREK,
    lefthook_1: LEFTHOOK_1,
    lefthook_2: LEFTHOOK_2,
    simple_git_hooks: SIMPLE_GIT_HOOKS,
    plain_scripts: PLAIN_SCRIPTS,
    global_folder: GLOBAL_FOLDER,
}

//! Accounts that a value names, and that the chart's user is to create.

use super::ReleaseAnalysis;
use crate::rbac::{Account, Subject};
use crate::render::ValuePath;

fn is_about_account(path: &ValuePath) -> bool {
    let path = path.to_string().to_lowercase();
    path.contains("account") || path.contains("rbac") || path.split('.').any(|key| key == "sa" || key == "saname")
}

impl ReleaseAnalysis {
    /// The value that names this account, unless the chart is also told to create it.
    pub fn value_supplying(&self, account: &Account) -> Option<ValuePath> {
        let leaves = self.values.leaves().into_iter();
        let naming = leaves.filter(|(path, value)| value.as_str() == Some(&account.name) && is_about_account(path));
        naming.map(|(path, _)| path).find(|path| !self.is_told_to_create(path))
    }

    /// The same, if the chart neither creates nor binds the account.
    pub fn value_leaving_to_user(&self, account: &Account) -> Option<ValuePath> {
        let is_foreign = self.release.get(&account.object_ref()).is_none()
            && !self.is_built_in(account)
            && self.policy.bindings_of(&Subject::Account(account.clone())).is_empty();
        is_foreign.then(|| self.value_supplying(account))?
    }

    fn is_told_to_create(&self, name: &ValuePath) -> bool {
        let is_on = |key: &str| self.values.get(&name.parent().child(key)) == true;
        let is_in_own_block = name.parent().last().to_lowercase().contains("account");
        !name.last().to_lowercase().contains("existing")
            && (is_on("createServiceAccount") || (is_in_own_block && is_on("create")))
    }
}

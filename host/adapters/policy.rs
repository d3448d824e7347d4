//! What an adapter may read without being trusted. Every path here is judged with its links resolved.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Adapter;
use super::grants::{Grant, resolve};
use crate::config::Environment;
use crate::model::glob::{Part, has_wildcard};

/// Folders and files in the home that are known to hold credentials.
const HOME_STORES: &str = ".ssh .gnupg .aws .azure .kube .docker .oci .netrc .npmrc .pypirc .pgpass .git .git-credentials \
    .password-store .vault-token .terraform.d .pulumi .cargo .gem .m2 .gradle .composer .nuget .ansible .minikube .pki \
    .mozilla .thunderbird .electrum .bitcoin .ethereum .huggingface .kaggle .fly .gsutil .subversion .var Library/Keychains \
    Library/Cookies";

/// The same, in the XDG and macOS folders.
const PROGRAM_STORES: &str = "gh hub glab-cli git gcloud doctl heroku netlify op 1Password Bitwarden keepassxc rclone sops age \
    keyrings kwalletd containers helm github-copilot huggingface pypoetry composer configstore stripe google-chrome chromium \
    Google BraveSoftware microsoft-edge vivaldi opera mozilla Firefox Code Cursor Signal Slack discord";

/// Words in the name of a file or folder that mark it as a store of keys, in whichever program's folder.
const KEY_WORDS: [&str; 9] = ["auth", "credential", "secret", "token", "password", "cookie", "key", ".pem", ".env"];

pub struct Policy<'a> {
    env: &'a Environment,
    /// Never readable without trust, nor is a folder above one.
    secrets: Vec<PathBuf>,
    /// The built-ins' data, which only the user can offer to another adapter.
    built_in_roots: Vec<PathBuf>,
}

/// The policy as it applies to one adapter.
pub struct Judge<'a> {
    policy: &'a Policy<'a>,
    /// The folders that are named after it.
    own_folders: Vec<PathBuf>,
    is_named_for_id: bool,
}

impl<'a> Policy<'a> {
    pub fn new(env: &'a Environment, built_ins: &[Arc<Adapter>]) -> Self {
        let roots = |adapter: &Adapter| {
            let defaults = adapter.manifest.roots.iter().flat_map(|root| &root.paths).map(|path| env.expand(path));
            defaults.chain(adapter.grants.roots.iter().map(|root| root.path.clone())).collect::<Vec<_>>()
        };
        let mut secrets = vec![env.config_dir(), env.cache_dir(), env.state_dir()];
        for adapter in built_ins {
            let globs = adapter.manifest.roots.iter().filter(|root| !root.in_projects).flat_map(|root| &root.secrets);
            for glob in globs {
                let fixed: PathBuf =
                    glob.split_inclusive('/').take_while(|part| !has_wildcard(part)).collect::<String>().into();
                match glob.starts_with(['~', '$', '/']) {
                    true => secrets.push(env.expand(fixed)),
                    false => secrets.extend(roots(adapter).iter().map(|root| root.join(&fixed))),
                }
            }
            secrets.extend(adapter.grants.databases());
        }
        secrets.extend(HOME_STORES.split_whitespace().map(|store| env.home.join(store)));
        let stores = |folder: PathBuf| PROGRAM_STORES.split_whitespace().map(move |store| folder.join(store));
        secrets.extend(env.program_dirs().into_iter().flat_map(stores));
        let built_in_roots = built_ins.iter().flat_map(|adapter| roots(adapter)).map(|root| resolve(&root)).collect();
        Self { env, secrets: secrets.iter().map(|path| resolve(path)).collect(), built_in_roots }
    }

    pub fn judge(&'a self, id: &str, file: &Path) -> Judge<'a> {
        let program_dirs: Vec<_> = self.env.program_dirs().iter().map(|folder| resolve(folder)).collect();
        // The last part stays unresolved: a folder that links elsewhere is not the adapter's own.
        let mut own_folders: Vec<_> = program_dirs.iter().map(|folder| folder.join(id)).collect();
        own_folders.push(resolve(&self.env.home).join(format!(".{id}")));
        // Ids such as `config` and `local` name folders that belong to everyone.
        own_folders.retain(|own| !program_dirs.iter().any(|folder| folder.starts_with(own)));
        // Cargo writes a hyphen in a crate's name as an underscore.
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase().replace('_', "-");
        Judge { policy: self, own_folders, is_named_for_id: name.contains(id) }
    }
}

impl Judge<'_> {
    /// Why `grant` needs trust, if it does. `named_root` is its root, where the user chose that.
    pub fn objection(&self, grant: &Grant, named_root: Option<&Path>) -> Option<&'static str> {
        let base = resolve(&grant.base);
        let reach = match grant.glob.parts() {
            [Part::Literal(name)] => base.join(name),
            _ => base.clone(),
        };
        let overlaps = |path: &PathBuf| {
            let (path, reach) = (folded(path), folded(&reach));
            reach.starts_with(&path) || path.starts_with(&reach)
        };
        if self.policy.secrets.iter().any(overlaps) {
            return Some("keys may lie there");
        }
        if let Some(root) = named_root {
            return (!base.starts_with(resolve(root))).then_some("it links out of the folder that you named");
        }
        let Some(inside) = self.own_folders.iter().find_map(|own| reach.strip_prefix(own).ok()) else {
            return Some("it is outside the folders named after the adapter");
        };
        match inside.iter().next().map(|name| name.to_string_lossy().to_lowercase()) {
            None => Some("it could match anything in the agent's folder, where keys lie"),
            Some(name) if KEY_WORDS.iter().any(|word| name.contains(word)) => Some("keys may lie there"),
            Some(_) if self.policy.built_in_roots.iter().any(overlaps) => Some("it is another agent's data"),
            Some(_) => (!self.is_named_for_id).then_some("the file's name does not contain the adapter's id"),
        }
    }
}

/// Some file systems ignore case, so `.SSH` must not get past `.ssh`.
fn folded(path: &Path) -> PathBuf {
    path.to_string_lossy().to_lowercase().into()
}

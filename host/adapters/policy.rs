//! What an adapter may read without being trusted. Every path here is judged with its links resolved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Adapter;
use super::grants::{Grant, resolve};
use crate::config::Environment;
use crate::model::glob::{Glob, Part, has_wildcard};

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
    secrets: Vec<Secret>,
    /// Other agents' data, which only the user can offer to this adapter. In lower case.
    data_roots: Vec<PathBuf>,
}

/// The policy as it applies to one adapter.
pub struct Judge<'a> {
    policy: &'a Policy<'a>,
    /// The folders that are named after it.
    own_folders: Vec<PathBuf>,
    is_named_for_id: bool,
}

/// The paths below `base` that `glob` matches, or with none, `base` itself. In lower case.
struct Secret {
    base: PathBuf,
    glob: Option<Glob>,
}

impl<'a> Policy<'a> {
    /// `trusted` are the built-ins and the trusted drop-ins, whose data and secrets are kept from the others.
    pub fn new(env: &'a Environment, trusted: &[Arc<Adapter>]) -> Self {
        let stores = |folder: PathBuf| PROGRAM_STORES.split_whitespace().map(move |store| folder.join(store));
        let ours = [env.config_dir(), env.cache_dir(), env.data_dir(), env.state_dir()].into_iter();
        let folders = ours
            .chain(HOME_STORES.split_whitespace().map(|store| env.home.join(store)))
            .chain(env.program_dirs().into_iter().flat_map(stores));
        let mut secrets: Vec<_> = folders.map(|folder| Secret::new(&folder, "")).collect();
        let mut data_roots = Vec::new();
        for adapter in trusted {
            let defaults =
                adapter.manifest.roots.iter().flat_map(|root| root.default_paths()).map(|path| env.expand(path));
            let roots: BTreeSet<_> =
                defaults.chain(adapter.grants.roots.iter().map(|root| root.path.clone())).collect();
            for glob in adapter.manifest.roots.iter().flat_map(|root| &root.secrets) {
                match glob.split_once('/').filter(|_| glob.starts_with(['~', '$', '/'])) {
                    Some((start, rest)) => secrets.push(Secret::new(&env.expand(format!("{start}/")), rest)),
                    None => secrets.extend(roots.iter().map(|root| Secret::new(root, glob))),
                }
            }
            // The other tables of a database hold keys, and so does its log.
            let databases = adapter.grants.granted.iter().filter(|grant| grant.database().is_some());
            secrets.extend(databases.map(|grant| Secret::new(&grant.root, &format!("{}*", grant.request))));
            data_roots.extend(roots.iter().map(|root| folded(&resolve(root))));
        }
        Self { env, secrets, data_roots }
    }

    pub fn judge(&'a self, id: &str, file: &Path) -> Judge<'a> {
        let program_dirs: Vec<_> = self.env.program_dirs().iter().map(|folder| resolve(folder)).collect();
        // The last part stays unresolved: a folder that links elsewhere is not the adapter's own.
        let mut own_folders: Vec<_> = program_dirs.iter().map(|folder| folder.join(id)).collect();
        own_folders.push(resolve(&self.env.home).join(format!(".{id}")));
        // Ids such as `config` and `local` name folders that belong to everyone.
        own_folders.retain(|own| !program_dirs.iter().any(|folder| folder.starts_with(own)));
        // Cargo writes a hyphen in a crate's name as an underscore.
        let name = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('_', "-");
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
        let folded_reach = folded(&reach);
        let overlaps = |path: &PathBuf| folded_reach.starts_with(path) || path.starts_with(&folded_reach);
        if self.policy.secrets.iter().any(|secret| secret.overlaps(&folded_reach)) {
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
            Some(_) if self.policy.data_roots.iter().any(overlaps) => Some("it is another agent's data"),
            Some(_) => (!self.is_named_for_id).then_some("the file's name does not contain the adapter's id"),
        }
    }
}

impl Secret {
    fn new(root: &Path, glob: &str) -> Self {
        let fixed: String = glob.split_inclusive('/').take_while(|part| !has_wildcard(part)).collect();
        let rest = Some(&glob[fixed.len()..]).filter(|rest| !rest.is_empty());
        Self {
            base: folded(&resolve(&root.join(&fixed))),
            glob: rest.and_then(|rest| Glob::new(&rest.to_lowercase()).ok()),
        }
    }

    /// Whether `path` is a secret, is in one, or could hold one.
    fn overlaps(&self, path: &Path) -> bool {
        match (path.strip_prefix(&self.base), &self.glob) {
            (Ok(rest), Some(glob)) => glob.leads_through(rest) || rest.ancestors().any(|part| glob.matches(part)),
            (Ok(_), None) => true,
            (Err(_), _) => self.base.starts_with(path),
        }
    }
}

/// Some file systems ignore case, so `.SSH` must not get past `.ssh`.
fn folded(path: &Path) -> PathBuf {
    path.to_string_lossy().to_lowercase().into()
}

//! A `.wasm` file, before it is compiled.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail, ensure};
use sha2::{Digest, Sha256};
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{Chunk, CustomSectionReader, Parser, Payload};

use super::built_in::{BuiltIns, Embedded};
use crate::model::manifest::{self, Manifest};

/// Compiling has no time limit of its own, so size stands in. A Python component is about 40 MiB.
const SIZE_LIMIT: u64 = 64 << 20;

/// The bytes are kept, so that what is compiled is what was hashed and trusted.
#[derive(Clone)]
pub struct Component {
    bytes: Arc<Cow<'static, [u8]>>,
    /// Where the whole of it is, if `bytes` is a stub.
    packed: Option<Arc<Packed>>,
    /// SHA-256, in hex.
    pub hash: String,
    /// Native code for it that is part of the binary. One that is read from a file never has any.
    pub(super) code: Option<&'static [u8]>,
}

struct Packed {
    frame: &'static [u8],
    place: Range<usize>,
    unpacked: OnceLock<Vec<u8>>,
}

impl Component {
    pub(crate) fn built_ins() -> impl Iterator<Item = Self> {
        BuiltIns::get().adapters.iter().map(Self::embedded)
    }

    /// Each with its name.
    pub(crate) fn built_in_composers() -> impl Iterator<Item = (&'static str, Self)> {
        BuiltIns::get().composers.iter().map(|embedded| (embedded.name, Self::embedded(embedded)))
    }

    pub fn embedded(&Embedded { hash, wasm, ref packed, code, .. }: &Embedded) -> Self {
        let packed = packed.clone().map(|(frame, place)| Arc::new(Packed { frame, place, unpacked: OnceLock::new() }));
        Self { bytes: Arc::new(wasm.into()), packed, hash: hash.to_owned(), code }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let metadata = path.metadata().context("it cannot be read")?;
        ensure!(metadata.is_file(), "it is not a file");
        ensure!(metadata.len() <= SIZE_LIMIT, "it is over the limit of {} MiB", SIZE_LIMIT >> 20);
        let bytes = std::fs::read(path).context("it cannot be read")?;
        ensure!(!Parser::is_core_wasm(&bytes), "it is a core module, not a component; build it for wasm32-wasip2");
        ensure!(Parser::is_component(&bytes), "it is not a WebAssembly component; replace or remove it");
        Ok(Self {
            hash: format!("{:x}", Sha256::digest(&bytes)),
            bytes: Arc::new(bytes.into()),
            packed: None,
            code: None,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        let Some(Packed { frame, place, unpacked }) = self.packed.as_deref() else { return &self.bytes };
        unpacked.get_or_init(|| zstd::decode_all(*frame).expect("the build made it")[place.clone()].to_vec())
    }

    /// A component that has only its manifest.
    pub fn stub(&self) -> Result<Vec<u8>> {
        let mut stub = wasm_encoder::Component::new();
        for section in manifest_sections(&self.bytes)? {
            stub.section(&CustomSection { name: manifest::SECTION.into(), data: section.data().into() });
        }
        Ok(stub.finish())
    }

    /// Native code for most processors of a platform, which is named by its target triple.
    pub fn precompile(&self, platform: &str) -> Result<Vec<u8>> {
        Ok(super::sandbox::precompile(self.bytes(), platform)?)
    }

    pub fn manifest(&self) -> Result<Manifest> {
        match manifest_sections(&self.bytes)?.as_slice() {
            [section] => Manifest::parse(section.data()),
            [] => bail!("it has no manifest; add one with `agents adapter pack`"),
            sections => bail!("it has {} manifests; give it one with `agents adapter pack`", sections.len()),
        }
    }

    /// Its bytes, with this manifest in place of any that it has.
    pub fn with_manifest(&self, text: &[u8]) -> Result<Vec<u8>> {
        let mut bytes = self.bytes().to_vec();
        // Renamed where it lies, since cutting it out would change the length of every module around it.
        for section in manifest_sections(self.bytes())? {
            bytes[section.data_offset() - 1] = b'~';
        }
        CustomSection { name: manifest::SECTION.into(), data: text.into() }.append_to_component(&mut bytes);
        Ok(bytes)
    }

    /// Whether a built-in adapter has this id.
    pub(crate) fn is_built_in(id: &str) -> bool {
        Self::built_ins().any(|component| component.manifest().is_ok_and(|manifest| manifest.id == id))
    }
}

fn manifest_sections(bytes: &[u8]) -> Result<Vec<CustomSectionReader<'_>>> {
    find_sections(bytes).map_err(|error| anyhow!("it is damaged ({}); build or fetch it again", error.message()))
}

/// The section lies in a nested core module. Code is passed over unread, because every run does this.
fn find_sections(mut bytes: &[u8]) -> wasmparser::Result<Vec<CustomSectionReader<'_>>> {
    let (mut sections, mut parsers) = (Vec::new(), vec![Parser::new(0)]);
    while let Some(parser) = parsers.last_mut() {
        let Chunk::Parsed { consumed, payload } = parser.parse(bytes, true)? else { break };
        bytes = &bytes[consumed..];
        match payload {
            Payload::CustomSection(section) if section.name() == manifest::SECTION => sections.push(section),
            Payload::CodeSectionStart { size, .. } if size as usize <= bytes.len() => {
                parser.skip_section();
                bytes = &bytes[size as usize..];
            }
            Payload::ModuleSection { parser, .. } | Payload::ComponentSection { parser, .. } => parsers.push(parser),
            Payload::End(_) => drop(parsers.pop()),
            _ => {}
        }
    }
    Ok(sections)
}

impl std::fmt::Debug for Component {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.hash)
    }
}

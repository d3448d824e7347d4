//! Images, which events hold themselves or name by the id of an asset.

use std::collections::HashMap;

use agents_sdk::Image;
use serde_json::Value;

use crate::record::Data;

/// The assets so far, by id. Used only in a transcript.
#[derive(Default)]
pub struct Assets(HashMap<String, Image>);

impl Assets {
    pub fn add(&mut self, asset: &Data) {
        self.0.insert(asset.asset_id.text(), Image { media_type: asset.mime_type.text(), data: asset.data.text() });
    }

    /// The images in a list of attachments or results.
    pub fn images(&self, list: &Value) -> Vec<Image> {
        let image = |item: &Value| match item["mimeType"].as_str().zip(item["data"].as_str()) {
            Some((media_type, data)) => Some(Image { media_type: media_type.to_owned(), data: data.to_owned() }),
            None => self.0.get(item["assetId"].as_str()?).cloned(),
        };
        let items = list.as_array().into_iter().flatten();
        items.filter_map(image).filter(|image| image.media_type.starts_with("image/")).collect()
    }
}

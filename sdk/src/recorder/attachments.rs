//! Images as JSON gives them: in place, or by the id of a record that came before.

use serde_json::Value;

use super::Recorder;
use crate::Image;

/// Attachments. Each is an object with a `mimeType` and `data` in base64, or with the `assetId` of one.
impl Recorder {
    /// Keeps an image that later records name by this id.
    pub fn asset(&mut self, id: &str, media_type: String, data: String) {
        if self.wanted().is_some() {
            self.assets.insert(id.to_owned(), Image { media_type, data });
        }
    }

    /// The images in a list of attachments.
    pub fn images_in(&self, list: &Value) -> Vec<Image> {
        let image = |item: &Value| match item["mimeType"].as_str().zip(item["data"].as_str()) {
            Some((media_type, data)) => Some(Image { media_type: media_type.to_owned(), data: data.to_owned() }),
            None => self.assets.get(item["assetId"].as_str()?).cloned(),
        };
        let images = list.as_array().into_iter().flatten().filter_map(image);
        images.filter(|it| it.media_type.starts_with("image/")).collect()
    }

    /// Adds the images in a list of attachments to the latest turn.
    pub fn attach(&mut self, list: &Value) {
        self.images_in(list).iter().for_each(|image| self.image(&image.media_type, &image.data));
    }
}

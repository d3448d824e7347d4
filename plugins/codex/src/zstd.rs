//! A Zstandard file of any number of frames, as one stream.

use std::io::{self, BufRead, BufReader, Read};

use agents_sdk::{Source, files};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

struct Frames<R> {
    input: R,
    decoder: FrameDecoder,
}

impl<R: BufRead> Frames<R> {
    pub fn new(input: R) -> Self {
        Self { input, decoder: FrameDecoder::new() }
    }

    fn start_frame(&mut self) -> io::Result<()> {
        match self.decoder.init(&mut self.input) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                io::copy(&mut self.input.by_ref().take(length.into()), &mut io::sink()).map(drop)
            }
            started => started.map_err(|_| io::Error::other("it is not Zstandard data")),
        }
    }
}

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoder.can_collect() == 0 {
            if !self.decoder.is_finished() {
                let decoded = self.decoder.decode_blocks(&mut self.input, BlockDecodingStrategy::UptoBlocks(1));
                decoded.map_err(|_| io::Error::other("the Zstandard data is damaged or ends too early"))?;
            } else if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.start_frame()?;
            }
        }
        self.decoder.read(buffer)
    }
}

pub fn is_compressed(source: &Source) -> bool {
    source.path.ends_with(".zst")
}

/// The text of a rollout, whether or not it is compressed.
pub fn open(source: &Source) -> Box<dyn Read + '_> {
    let file = BufReader::with_capacity(64 << 10, files::Reader::new(&source.path));
    if is_compressed(source) { Box::new(Frames::new(file)) } else { Box::new(file) }
}

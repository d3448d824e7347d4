use agents_sdk::{Adapter, Recorder, Result, Source};
struct Agent;
impl Adapter for Agent {
    fn read(_: &Source, _: &mut Recorder) -> Result<()> { Err("not written yet".into()) }
}
agents_sdk::export!(Agent);

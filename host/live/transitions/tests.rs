use super::*;
use crate::model::live::Live;
use Outcome::{Done, Failed, Interrupted};

fn time(seconds: i64) -> Time {
    Time::from_millis(1_800_000_000_000 + seconds * 1000).unwrap()
}

/// The session after so many prompts, in a state that began at this second.
fn session(state: State, prompts: u64, since: i64) -> Session {
    let live = Live { pid: 1, instance_id: "a-1".into(), since: Some(time(since)), ..Live::default() };
    Session { id: "a::s".into(), session_id: Some("s".into()), state, prompts, live: Some(live), ..Session::default() }
}

fn ended(outcome: Outcome, prompts: u64, since: i64) -> Session {
    Session { outcome: Some(outcome), ..session(State::Ready, prompts, since) }
}

fn with(mut session: Session, change: impl FnOnce(&mut Live)) -> Session {
    change(session.live.as_mut().unwrap());
    session
}

/// Each line of looks that are a second apart, as its state and then what is notified.
fn story(looks: &[&[Session]], last_word: Option<(Outcome, i64)>) -> Vec<String> {
    let end = last_word.map(|(outcome, since)| LiveSession {
        outcome: Some(outcome),
        live: Live { since: Some(time(since)), ..Live::default() },
        ..LiveSession::default()
    });
    let mut transitions = Transitions::default();
    let all = looks.iter().zip(0..).flat_map(|(look, at)| transitions.see(look.to_vec(), time(at), |_| end.clone()));
    let line = |it: Transition| match it.event {
        Some(event) => format!("{} {}:{}", it.session.state.name(), event.name(), event.outcome()),
        None => it.session.state.name().to_owned(),
    };
    all.map(line).collect()
}

fn story_of_one(looks: &[Session]) -> Vec<String> {
    story(&looks.iter().map(std::slice::from_ref).collect::<Vec<_>>(), None)
}

#[test]
fn a_flicker_is_no_turn_and_an_end_waits_for_its_outcome() {
    let working = session(State::Working, 1, 0);
    let unsettled = with(session(State::Ready, 1, 1), |live| live.is_unsettled = true);
    let looks = [working.clone(), unsettled.clone(), working.clone(), unsettled.clone(), ended(Failed, 1, 3)];
    assert_eq!(story_of_one(&looks), ["working", "ready finished:failed"]);
    let looks = [working, unsettled.clone(), unsettled.clone(), unsettled, ended(Done, 1, 4)];
    assert_eq!(story_of_one(&looks), ["working", "ready finished:", "ready"]);
}

#[test]
fn work_that_ends_no_turn_is_not_notified() {
    let done = ended(Done, 1, -5);
    let looks = [done.clone(), session(State::Working, 1, 1), done.clone(), done.clone(), done.clone()];
    assert_eq!(story_of_one(&looks), ["ready", "working", "ready"]);
    let menu = [done, session(State::Waiting, 1, 1), ended(Done, 1, 2)];
    assert_eq!(story_of_one(&menu), ["ready", "waiting waiting:", "ready"]);
}

#[test]
fn a_turn_is_notified_once_even_if_it_was_never_seen_working() {
    // The index can count a prompt that the adapter has yet to read.
    let looks = [ended(Done, 1, -5), ended(Done, 2, -5), ended(Done, 2, 2), ended(Done, 2, 3)];
    assert_eq!(story_of_one(&looks), ["ready", "ready finished:done"]);
    let looks = [session(State::Waiting, 1, 0), ended(Interrupted, 1, 1), ended(Interrupted, 1, 1)];
    assert_eq!(story_of_one(&looks), ["waiting", "ready finished:interrupted"]);
    let (old, new) = ([ended(Done, 1, -5)], [ended(Done, 2, 3)]);
    let expected = ["ready", "idle", "ready finished:done", "idle", "ready"];
    assert_eq!(story(&[&[], &old, &[], &new, &[], &new], None), expected);
}

#[test]
fn an_agent_that_goes_has_exited_unless_its_turn_had_ended() {
    let (working, waiting) = ([session(State::Working, 1, 0)], [session(State::Waiting, 1, 0)]);
    assert_eq!(story(&[&working, &[]], None), ["working", "idle finished:exited"]);
    assert_eq!(story(&[&waiting, &[]], None), ["waiting", "idle finished:exited"]);
    assert_eq!(story(&[&working, &[]], Some((Failed, 1))), ["working", "idle finished:failed"]);
    assert_eq!(story(&[&working, &[]], Some((Done, -5))), ["working", "idle finished:exited"]);
    assert_eq!(story(&[&[ended(Done, 1, 0)], &[]], None), ["ready", "idle"]);
    assert_eq!(story(&[&[session(State::Waiting, 0, 0)], &[]], None), ["waiting", "idle"]);
}

#[test]
fn a_session_that_moves_to_another_process_has_not_finished() {
    let first = session(State::Working, 1, 0);
    let second = [with(first.clone(), |live| (live.pid, live.instance_id) = (2, "a-2".into()))];
    assert_eq!(story(&[std::slice::from_ref(&first), &second], None), ["working", "working"]);
    assert_eq!(story(&[&[first, second[0].clone()], &second], None), ["working", "working", "idle finished:exited"]);
}

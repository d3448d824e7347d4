//! What ranking knows of English: which words say nothing, and which are forms of one.

use std::collections::HashMap;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashSet;

/// With what is left of contractions once they are cut at the apostrophe.
const STOP_WORDS: &str = "a about after again all also am an and any are aren as at be because been before being both but \
    by can could couldn d did didn do does doesn doing don done during each ever for from had hadn has hasn have haven having \
    he her here hers herself him himself his how i if in into is isn it its itself just ll m many me might much my myself no \
    nor not of on or other our ours over re s shall she should shouldn so some such t than that the their theirs them \
    themselves then there these they this those through to too us ve very was wasn we were weren what when where which while \
    who whom whose why will with would wouldn you your yours";

/// Forms that no rule of suffixes joins.
const IRREGULAR: &str = "begin began begun,bind bound,break broke broken,bring brought,build built,buy bought,\
    catch caught,child children,choose chose chosen,come came,deal dealt,die dying,dig dug,draw drew drawn,drink drank,\
    drive drove driven,eat ate eaten,fail failure,fall fell fallen,feed fed,feel felt,fight fought,find found,\
    fly flew flown,forbid forbade forbidden,forget forgot forgotten,freeze froze frozen,get got gotten,give gave given,\
    go goes went gone,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,index indices,keep kept,know knew known,\
    lead led,learn learnt,leave left,lose lost loss,make made,man men,matrix matrices,mean meant,meet met,mouse mice,\
    override overrode overridden,overwrite overwrote overwritten,pay paid,person people,rebuild rebuilt,rerun reran,\
    rewrite rewrote rewritten,ride rode ridden,rise rose risen,run ran,say said,see saw seen,sell sold,send sent,\
    shoot shot,show shown,shrink shrank shrunk,sing sang sung,sit sat,sleep slept,speak spoke spoken,speed sped,\
    spend spent,spin spun,stand stood,steal stole stolen,stick stuck,swim swam,take took taken,teach taught,tell told,\
    think thought,throw threw thrown,understand understood,undo undid undone,wake woke woken,wear wore worn,win won,\
    woman women,write wrote written";

pub fn is_stop_word(word: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| STOP_WORDS.split_whitespace().collect());
    WORDS.contains(word)
}

pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The stems of all forms of a word, the same for each of them.
pub fn stems(word: &str) -> Vec<String> {
    static GROUPS: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
        IRREGULAR.split(',').flat_map(|group| group.split(' ').map(move |form| (stem(form), group))).collect()
    });
    let own = stem(word);
    let mut stems = GROUPS.get(&own).map_or(vec![own.clone()], |group| group.split(' ').map(stem).collect());
    stems.dedup();
    stems
}

/// What every word with this stem starts with. Stemming may have changed the last letter, or added it.
pub fn root(stem: &str) -> &str {
    stem.strip_suffix(['i', 'e', 'l']).filter(|root| root.len() > 1).unwrap_or(stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_of_a_word_meet() {
        for forms in
            ["charge charged charging charges", "retry retries retrying", "break broke breaking broken", "use using"]
        {
            let (word, _) = forms.split_once(' ').unwrap();
            for form in forms.split(' ') {
                assert_eq!(stems(form), stems(word), "{form}");
                assert!(form.starts_with(root(&stem(form))), "{form}");
            }
        }
    }
}

//! Emptying the functions that only one exported interface needs, so that a run which does not call it compiles less.
//!
//! `live` is a third or more of a built-in's code, and a first `agents list` or `agents usage` often has no use for it.
//! Nothing here is trusted: the result is validated and sandboxed like any other component.

use std::collections::HashSet;
use std::ops::Range;

use wasmparser::{ElementItems, ExternalKind, Operator, OperatorsReader, Parser, Payload, Result, TypeRef};

const UNREACHABLE: u8 = 0x00;
const NOP: u8 = 0x01;

/// What is known of one core module's functions.
#[derive(Default)]
struct Module {
    imported: u32,
    /// Where each body lies in the component.
    bodies: Vec<Range<usize>>,
    /// Those that can be entered from outside, or through a table, without the interface.
    kept: Vec<u32>,
    /// The interface's own.
    dropped: Vec<u32>,
}

/// The component with a trap in place of each function that only `interface` reaches. No offset moves.
pub fn without(component: &[u8], interface: &str) -> Result<Vec<u8>> {
    let (mut pruned, mut module) = (component.to_vec(), Module::default());
    for payload in Parser::new(0).parse_all(component) {
        if let Payload::End(_) = module.note(payload?, interface)? {
            for body in std::mem::take(&mut module).needless(component)? {
                // No locals, a trap, and the `end` that was there.
                if let [locals, first, rest @ .., _] = &mut pruned[body] {
                    (*locals, *first) = (0, UNREACHABLE);
                    rest.fill(NOP);
                }
            }
        }
    }
    Ok(pruned)
}

impl Module {
    fn note<'a>(&mut self, payload: Payload<'a>, interface: &str) -> Result<Payload<'a>> {
        match &payload {
            Payload::ImportSection(imports) => {
                for import in imports.clone().into_imports() {
                    self.imported += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports.clone().into_iter().flatten().filter(|export| export.kind == ExternalKind::Func) {
                    if export.name.contains(interface) { &mut self.dropped } else { &mut self.kept }.push(export.index);
                }
            }
            Payload::StartSection { func, .. } => self.kept.push(*func),
            Payload::GlobalSection(globals) => {
                globals
                    .clone()
                    .into_iter()
                    .try_for_each(|global| named(global?.init_expr.get_operators_reader(), &mut self.kept))?;
            }
            Payload::ElementSection(segments) => {
                for segment in segments.clone() {
                    match segment?.items {
                        ElementItems::Functions(functions) => self.kept.extend(functions.into_iter().flatten()),
                        ElementItems::Expressions(_, items) => {
                            items
                                .into_iter()
                                .try_for_each(|item| named(item?.get_operators_reader(), &mut self.kept))?;
                        }
                    }
                }
            }
            Payload::CodeSectionEntry(body) => self.bodies.push(body.range()),
            _ => {}
        }
        Ok(payload)
    }

    fn needless(self, component: &[u8]) -> Result<Vec<Range<usize>>> {
        if self.dropped.is_empty() {
            return Ok(Vec::new());
        }
        let mut seen = HashSet::new();
        let mut reach = |mut waiting: Vec<u32>| {
            let mut bodies = Vec::new();
            while let Some(function) = waiting.pop() {
                let body = function.checked_sub(self.imported).and_then(|own| self.bodies.get(own as usize));
                if let Some(body) = body.filter(|_| seen.insert(function)) {
                    let reader = wasmparser::BinaryReader::new(&component[body.clone()], body.start);
                    named(wasmparser::FunctionBody::new(reader).get_operators_reader()?, &mut waiting)?;
                    bodies.push(body.clone());
                }
            }
            Ok(bodies)
        };
        reach(self.kept.clone())?;
        reach(self.dropped.clone())
    }
}

/// Adds the functions that some code calls or takes a reference to.
fn named(code: OperatorsReader, functions: &mut Vec<u32>) -> Result<()> {
    for operator in code {
        if let Operator::Call { function_index }
        | Operator::ReturnCall { function_index }
        | Operator::RefFunc { function_index } = operator?
        {
            functions.push(function_index);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_nothing_else_reaches_is_emptied() {
        let component = |own: &str, live: &str| {
            wat::parse_str(format!(
                r#"(component (core module (import "" "" (func)) (table 1 funcref) (elem (i32.const 0) 3)
                    (func nop nop) (func {own}) (func nop nop)
                    (func (export "scan") call 1) (func (export "x/live#live") {live})))"#
            ))
            .unwrap()
        };
        let pruned = without(&component("nop nop", "call 1 call 2 call 3"), "x/live").unwrap();
        assert_eq!(pruned, component("unreachable nop", "unreachable nop nop nop nop nop"));
    }
}

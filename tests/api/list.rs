//! Lists a crate's API from rustdoc's JSON, so that a change breaks it only if a line goes missing.

use public_api::tokens::Token;
use serde_json::Value;
use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: list-api FILE.json")?;
    let api = public_api::Builder::from_rustdoc_json(&path).omit_blanket_impls(true).build()?;
    let json: Value = serde_json::from_slice(&std::fs::read(&path)?)?;
    for item in api.items() {
        let raw = &json["index"][item.id().0.to_string()];
        let tokens: Vec<_> = item.tokens().collect();
        let mut line = match raw["inner"].get("function") {
            Some(_) => without_parameter_names(&tokens),
            None => item.to_string(),
        };
        if let Some(members) = closed_members(raw, &json["index"]) {
            line += &format!(" {{ {} }}", members.join(", "));
        }
        println!("{line}");
    }
    Ok(())
}

fn without_parameter_names(mut tokens: &[&Token]) -> String {
    let mut text = String::new();
    loop {
        tokens = match tokens {
            [Token::Identifier(_), Token::Symbol(colon), Token::Whitespace, rest @ ..]
                if colon == ":" =>
            {
                rest
            }
            [token, rest @ ..] => {
                text += token.text();
                rest
            }
            [] => return text,
        };
    }
}

/// The members that a user may have spelt out in full, so that one more would be a break.
fn closed_members<'a>(item: &Value, index: &'a Value) -> Option<Vec<&'a str>> {
    let (kind, inner) = item["inner"].as_object()?.iter().next()?;
    let whole = |list: &'a str, of: &Value| {
        (of["has_stripped_fields"] != true && of["has_stripped_variants"] != true)
            .then(|| of[list].as_array().cloned())?
    };
    let ids = match kind.as_str() {
        _ if item["attrs"].to_string().contains("non_exhaustive") => None,
        "enum" => whole("variants", inner),
        "struct" => whole("fields", &inner["kind"]["plain"]),
        "variant" => whole("fields", &inner["kind"]["struct"]),
        "trait" => whole("items", inner),
        _ => None,
    }?;
    let members = ids.iter().map(|id| &index[id.to_string()]);
    let required = members.filter(|member| member["inner"]["function"]["has_body"] != true);
    let mut names: Vec<_> = required.filter_map(|member| member["name"].as_str()).collect();
    names.sort_unstable();
    Some(names)
}

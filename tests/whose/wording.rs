//! The manual and the API docs state the rule in the same words.

fn rule_in(page: &str) -> String {
    let words: Vec<&str> =
        page.split_whitespace().filter(|word| !["//!", ">"].contains(word)).collect();
    let text = words.join(" ");
    let start = text.find("Code sees the innermost scope").expect("the rule's first sentence");
    let length = text[start..].find("bind it").expect("the rule's last word");
    text[start..start + length].to_owned()
}

#[test]
fn the_rule_is_the_same_wherever_it_is_stated() {
    let manual = rule_in(include_str!("../../docs/travel.md"));
    assert_eq!(rule_in(include_str!("../../context-runtime/src/lib.rs")), manual);
}

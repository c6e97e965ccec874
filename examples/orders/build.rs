fn main() {
    context_check::build();
}

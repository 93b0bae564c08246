package bundle

// Generator names the code that this release generates. It is a hash of codegen's golden files, which
// go test ./codegen -update renews. A kernel is found by its text, so an old one is never wrong,
// but a bundle of them would seldom be of use, and its owner must be told.
const Generator = "0957bc86aa591fda"

const { configs } = require("@eslint/js");

// The type checker finds undefined names.
module.exports = [configs.recommended, { languageOptions: { sourceType: "commonjs" }, rules: { "no-undef": "off" } }];

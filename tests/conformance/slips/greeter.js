// A CommonJS package that, like many, looks for a debugging switch.
exports.greet = (name) => {
  if (!process.env.QUIET) console.error(`hello, ${name.trim()}`);
};

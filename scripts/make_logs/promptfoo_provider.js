// A scripted promptfoo provider. `config.script` maps a question to one letter per repeat:
// 1 answers rightly, 0 wrongly, and E fails. With `config.reply` it always says that instead,
// and with `config.replies` it returns the whole response that is listed for the question.
module.exports = class {
  constructor(options) {
    this.config = options.config;
    this.asked = {};
  }

  id() {
    return "scripted";
  }

  async callApi(prompt, context) {
    if (this.config.reply) return { output: this.config.reply };
    if (this.config.replies) return this.config.replies[context.vars.question];
    if (this.config.down) return { error: "The grader is down." };
    const repeat = (this.asked[prompt] = (this.asked[prompt] ?? -1) + 1);
    const outcome = (this.config.script[context.vars.question] ?? "11")[repeat];
    if (outcome === "E") return { error: "The model is overloaded." };
    const right = outcome === "1" && !(prompt.startsWith("Guess") && repeat === 1);
    return { output: right ? `It is ${context.vars.answer}.` : "I do not know." };
  }

  async callEmbeddingApi(text) {
    if (this.config.down) return { error: "The grader is down." };
    return { embedding: text.includes("blue") ? [1, 0] : [1, 3] };
  }
};

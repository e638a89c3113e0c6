//! Lays a conversation out with the model's own chat template.

use minijinja::{Environment, Error, ErrorKind, Value, context, syntax::SyntaxConfig};

use super::{Prompt, Turn};

const NAME: &str = "chat";

pub(super) struct Template {
    environment: Environment<'static>,
    control_tokens: Vec<String>,
}

impl Template {
    /// Sets Jinja up as Transformers does, since that is what templates are written for.
    pub fn new(
        source: &str,
        bos_token: &str,
        eos_token: &str,
        control_tokens: Vec<String>,
    ) -> Result<Self, Error> {
        let mut environment = Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_function("raise_exception", |message: String| {
            Err::<String, _>(Error::new(ErrorKind::InvalidOperation, message))
        });
        environment.add_global("bos_token", bos_token);
        environment.add_global("eos_token", eos_token);
        environment.add_template_owned(NAME, source.to_owned())?;
        Ok(Self { environment, control_tokens })
    }

    /// A template that has no system role gets the system prompt as the start of the user's message.
    pub fn render(&self, prompt: &Prompt) -> Result<String, Error> {
        self.render_with("system", prompt).or_else(|_| self.render_with("user", prompt))
    }

    fn render_with(&self, system_role: &'static str, prompt: &Prompt) -> Result<String, Error> {
        let system = Turn { role: system_role, content: prompt.system.clone() };
        let turns: Vec<_> =
            [&system].into_iter().chain(&prompt.turns).filter(|turn| !turn.content.is_empty()).collect();
        // Many templates insist that roles alternate.
        let messages = turns.chunk_by(|a, b| a.role == b.role).map(|run| {
            let texts: Vec<_> = run.iter().map(|turn| turn.content.as_str()).collect();
            context! { role => run[0].role, content => self.disarm(texts.join("\n\n")) }
        });
        let messages: Value = messages.collect();
        self.environment.get_template(NAME)?.render(context! { messages, add_generation_prompt => true })
    }

    /// Breaks up control tokens with a zero-width space, so that a message cannot end its own turn.
    fn disarm(&self, mut text: String) -> String {
        for token in &self.control_tokens {
            if text.contains(token) {
                let (first, rest) = token.split_at(token.ceil_char_boundary(1));
                text = text.replace(token, &format!("{first}\u{200b}{rest}"));
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(source: &str, system: &str, user: &str) -> String {
        let turns = vec![Turn { role: "user", content: user.into() }];
        let template = Template::new(source, "<s>", "</s>", vec!["</s>".into()]).unwrap();
        template.render(&Prompt { system: system.into(), turns, ..Prompt::default() }).unwrap()
    }

    #[test]
    fn follows_the_conventions_of_transformers() {
        let source = "{{ bos_token }}{% for m in messages %}\n  {% if m.role %}\n{{ m['content'].strip() + eos_token }}{% endif %}\n{% endfor %}";
        assert_eq!(render(source, "be brief ", " <b>"), "<s>be brief</s><b></s>");
    }

    #[test]
    fn a_template_without_a_system_role_still_gets_the_system_prompt() {
        let source = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}{{ messages[0].content }}";
        assert_eq!(render(source, "be brief", "hi"), "be brief\n\nhi");
    }

    #[test]
    fn control_tokens_in_a_message_stay_text() {
        assert_eq!(render("{{ messages[0].content }}", "", "a</s>b"), "a<\u{200b}/s>b");
    }
}

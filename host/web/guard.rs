//! Who may ask, and what a browser may do with the answer. Every request passes through here.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use subtle::ConstantTimeEq;

use super::failure::Failure;
use crate::config::store;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-dns-prefetch-control", "off"),
    // A page on another port of this machine is the same site, so its requests carry our cookie.
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
];

const ANSWERS: HeaderName = HeaderName::from_static("agents-answers");

pub struct Guard {
    port: u16,
    token: String,
    /// The token outlasts this viewer, and so its cookie outlasts the browser.
    is_lasting: bool,
    /// What must come in a header for anything to be typed, if that is allowed. A cookie would reach every port.
    answer_secret: Option<String>,
}

impl Guard {
    /// With a `token_file`, the token is the one in it, which is made if there is none.
    pub fn new(port: u16, allows_answers: bool, token_file: Option<&Path>) -> Result<Self> {
        Ok(Self {
            port,
            is_lasting: token_file.is_some(),
            token: token_file.map_or_else(secret, lasting_secret)?,
            answer_secret: allows_answers.then(secret).transpose()?,
        })
    }

    /// A browser sends no server what follows the `#`.
    pub fn address(&self) -> String {
        let fragment = self.answer_secret.as_ref().map(|secret| format!("#answers={secret}")).unwrap_or_default();
        format!("http://127.0.0.1:{}/?token={}{fragment}", self.port, self.token)
    }

    fn admit(&self, request: &Request) -> Result<(), Failure> {
        let headers = request.headers();
        let is_own_origin =
            |origin: &str| origin.strip_prefix("http://").is_some_and(|authority| self.is_own(authority));
        let mut hosts = values(headers, header::HOST).chain(request.uri().authority().map(|name| name.as_str()));
        if !headers.contains_key(header::HOST) || !hosts.all(|host| self.is_own(host)) {
            let message = format!("the Host must be 127.0.0.1:{0} or localhost:{0}", self.port);
            Err(Failure::new(StatusCode::FORBIDDEN, message))
        } else if !values(headers, header::ORIGIN).all(is_own_origin) {
            Err(Failure::new(StatusCode::FORBIDDEN, "requests from another Origin are refused"))
        } else if !self.is_in_address(request) && !self.is_in_headers(headers) {
            let message = "the token is missing or wrong; open the address that `agents serve` printed";
            Err(Failure::new(StatusCode::UNAUTHORIZED, message))
        } else if let Some(secret) = self.answer_secret.as_ref().filter(|_| request.method() == Method::POST) {
            let has_secret = values(headers, ANSWERS).any(|given| given.as_bytes().ct_eq(secret.as_bytes()).into());
            let message = "answering needs the viewer's own Origin, and the secret at the end of the address that `agents serve` printed";
            (has_secret && headers.contains_key(header::ORIGIN))
                .then_some(())
                .ok_or(Failure::new(StatusCode::FORBIDDEN, message))
        } else {
            Ok(())
        }
    }

    /// Any other name could be one that a stranger has pointed at loopback.
    fn is_own(&self, authority: &str) -> bool {
        let (name, port) = authority.rsplit_once(':').unwrap_or((authority, "80"));
        port == self.port.to_string() && (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"))
    }

    fn is_in_address(&self, request: &Request) -> bool {
        Query::<Vec<(String, String)>>::try_from_uri(request.uri())
            .is_ok_and(|pairs| pairs.iter().any(|(name, value)| name == "token" && self.is_token(value)))
    }

    fn is_in_headers(&self, headers: &HeaderMap) -> bool {
        let bearers = values(headers, header::AUTHORIZATION)
            .filter_map(|value| value.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")));
        // As bytes, since the cookies of other programs on this machine come too, and need not be ASCII.
        let cookies = (headers.get_all(header::COOKIE).iter())
            .flat_map(|value| value.as_bytes().split(|&byte| byte == b';'))
            .filter_map(|cookie| str::from_utf8(cookie).ok()?.trim().split_once('='))
            .filter(|(name, _)| *name == self.cookie_name());
        bearers.chain(cookies).any(|(_, token)| self.is_token(token.trim()))
    }

    fn is_token(&self, text: &str) -> bool {
        text.as_bytes().ct_eq(self.token.as_bytes()).into()
    }

    /// Browsers share cookies between ports, so two viewers need two names.
    fn cookie_name(&self) -> String {
        format!("agents-{}", self.port)
    }

    fn cookie(&self) -> HeaderValue {
        let age = if self.is_lasting { "; Max-Age=31536000" } else { "" };
        let cookie = format!("{}={}; Path=/; HttpOnly; SameSite=Strict{age}", self.cookie_name(), self.token);
        cookie.try_into().expect("a token is URL-safe")
    }
}

fn secret() -> Result<String> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot make a random token: {error}"))?;
    Ok(URL_SAFE_NO_PAD.encode(secret))
}

fn lasting_secret(path: &Path) -> Result<String> {
    let is_sound = |text: &String| URL_SAFE_NO_PAD.decode(text).is_ok_and(|bytes| bytes.len() == 32);
    if let Some(kept) = std::fs::read_to_string(path).ok().map(|text| text.trim().to_owned()).filter(is_sound) {
        return Ok(kept);
    }
    let new = secret()?;
    store::write(path, new.as_bytes()).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(new)
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.admit(&request) {
        Err(failure) => failure.into_response(),
        Ok(()) => {
            let cookie = guard.is_in_address(&request).then(|| (header::SET_COOKIE, guard.cookie()));
            let mut response = next.run(request).await;
            response.headers_mut().extend(cookie);
            response
        }
    };
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// A value that is not text is empty, and so fits nothing.
fn values(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    headers.get_all(name).into_iter().map(|value| value.to_str().unwrap_or_default())
}

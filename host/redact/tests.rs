use serde_json::json;

use super::*;
use crate::model::transcript::{ToolCall, ToolStatus, View};

const RANDOM: &str = "Zq8Xw3Kd9Lm2Vb7Nc4Rt6Yp1Hs5Gf0Jd8Ue3Ai7O";

#[test]
fn a_secret_is_masked_and_what_stands_around_it_stays() {
    // What is masked lies between « and ».
    let cases = r#"
        use «ghp_@», then «sk-ant-api03-@-AA».
        {"a":"x\n«sk-@»"}
        cut off: «ghp_Zq8Xw3»…
        export DB_PASSWORD=«swordfish» && make
        PGPASSWORD=«hunter2» psql
        password: «correcthorse»
        "client_secret": "«@»",
        {\"apiKey\":\"«@»\"}
        const API_KEY: &str = "«@»";
        password = '«two words!»'
        db.password=«p@ss&w0rd»
        Server=x;Pwd=«s3cr3t!»;Database=y
        STRIPE_KEY=«@»
        https://x.test/?access_token=«@»&page=2
        -H "Authorization: Basic «dXNlcjpwYXNz»"
        -H 'X-Api-Key: «@»'
        Bearer «@»
        Cookie: «session=@»; theme=dark
        login --password «hunter22» --verbose
        my password is «hunter22».
        <password>«swordfish»</password>
        postgres://app:«p@ss/w0rd»@db.test/shop
        redis://:«swordfish»@cache:6379
        postgres://app:«swordf»…
        curl -u me:«swordfish» https://x.test
        mysql -u root -p«swordfish» shop
        token: «dXNlcjE==»
        token: «123e4567-e89b-12d3-a456-426614174000»
    "#;
    for case in cases
        .trim()
        .lines()
        .map(|case| case.trim().replace("@»", &format!("{RANDOM}»")).replace("@-", &format!("{RANDOM}-")))
    {
        let expected: String =
            case.split(['«', '»']).enumerate().map(|(at, part)| if at % 2 == 1 { MASK } else { part }).collect();
        assert_eq!(text(&case.replace(['«', '»'], "")), expected);
        assert_eq!(text(&expected), expected);
    }
}

#[test]
fn hashes_ids_and_ordinary_code_stay() {
    let lines = r#"
        commit 9fceb02d0ae598e95dc970b74767f19372d61af8
        id: 123e4567-e89b-12d3-a456-426614174000
        token = get_token(user)
        const apiKey = process.env.OPENAI_API_KEY;
        password = request.form["password"]
        def login(user: str, password: str, token: Optional[str] = None):
        connect(password=password, api_key=api_key, token=self.token2)
        password: string;
        password: SecretStr
        self.password = hashed_password
        if password == confirmation:
        max_tokens = 4096
        "token_type": "bearer", "tokenizer": "gpt2-medium"
        "password": "Enter your password"
        cache_key = "user:123", primary_key=True
        DB_PASSWORD=${DB_PASSWORD} API_TOKEN=$TOKEN SECRET_KEY=<your key>
        PWD=/home/dev/work
        Authorization: Bearer ${token}
        The bearer token is refreshed, and the password is hashed.
        http://localhost:8080/a@b and git@host:a/b.git and ssh://git@host:22/a
        docker run --user 1000:1000 and mkdir -p build
        sk-learn-compatible-estimators, npm_config_userconfig, hf_hub_download
        line.startswith("-----BEGIN PRIVATE KEY-----") and line.endswith("-----END PRIVATE KEY-----")
        PASS: test_rounding2
        let token: Token2 = Token::new();
        credentials: 'same-origin',
    "#;
    for line in lines.lines().map(str::trim) {
        assert_eq!(text(line), line);
    }
}

#[test]
fn a_private_key_goes_however_its_lines_are_dressed_and_whichever_end_is_missing() {
    let (begin, end) = (["-----BEGIN RSA", "PRIVATE KEY-----"].join(" "), "-----END RSA PRIVATE KEY-----");
    let lines = [&begin, RANDOM, RANDOM, "Zq8X==", end];
    for joint in ["\n", "\\n", " ", "\n+", "\n    12→", "\\n\" +\n    \""] {
        for part in [&lines[..], &lines[..3], &lines[1..]] {
            let masked = text(&format!("{}{joint}", part.join(joint))).into_owned();
            assert!(!masked.contains("Zq8") && masked.contains("PRIVATE KEY"), "{masked}");
        }
    }
    assert!(!text(&format!("{begin} Zq8Xw…")).contains("Zq8"));
}

#[test]
fn an_argument_is_known_by_its_name_in_all_of_its_call() {
    let input = json!({"password": "swordfish", "args": ["--token", RANDOM], "user": "me"});
    let (name, summary, output) = ("login".to_owned(), "swordfish".to_owned(), Some("got swordfish".to_owned()));
    let mut call = ToolCall {
        name,
        summary,
        input,
        output,
        images: vec![],
        status: ToolStatus::Done,
        view: View::Other,
        is_step: false,
    };
    assert!(call.redact());
    assert_eq!(call.input, json!({"password": MASK, "args": ["--token", MASK], "user": "me"}));
    assert_eq!((&*call.summary, call.output.as_deref()), (MASK, Some("got [REDACTED]")));
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 2000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_text_keeps_what_is_not_masked(
        given in r#"(password|token|ghp_|://a:|BEGIN PRIVATE KEY|END PRIVATE KEY|[aZ9]{17}|[=:"'\\ \n@&>é…-]){0,14}"#,
    ) {
        let (masked, mut rest) = (text(&given), &given[..]);
        for part in masked.split(MASK) {
            rest = rest.split_once(part).unwrap().1;
        }
    }
}

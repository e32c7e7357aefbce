pub fn knob(name: &'static str, default: f64) -> f64 {
    static ALL: std::sync::OnceLock<Vec<(String, f64)>> = std::sync::OnceLock::new();
    let all = ALL.get_or_init(|| {
        std::env::var("KNOBS")
            .unwrap_or_default()
            .split(',')
            .filter_map(|it| {
                let (k, v) = it.split_once('=')?;
                Some((k.to_owned(), v.parse().ok()?))
            })
            .collect()
    });
    all.iter().find(|it| it.0 == name).map_or(default, |it| it.1)
}

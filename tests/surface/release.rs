//! The folders that hold what each release gave its users.

use std::path::PathBuf;

use tenon_tests::binary::repository;

#[derive(Clone, Copy)]
pub enum Release {
    /// The first release.
    V1,
    /// Release 0.2.0, with tenon:policy@1.1.0.
    V1_1,
}

impl Release {
    pub fn path(self, name: &str) -> PathBuf {
        let folder = match self {
            Self::V1 => "v1",
            Self::V1_1 => "v1.1",
        };
        repository().join("tests/surface").join(folder).join(name)
    }

    pub fn frozen(self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}

/// Makes a test of each check for each release, so that a failure names the release.
macro_rules! test_each_release {
    ($($check:ident),+ $(,)?) => {$(
        mod $check {
            use crate::surface::release::Release;

            #[test]
            fn v1() {
                super::$check(Release::V1);
            }

            #[test]
            fn v1_1() {
                super::$check(Release::V1_1);
            }
        }
    )+};
}
pub(super) use test_each_release;

//! The same situation is put to the simulator and to a real control plane, and their answers are compared.

mod controllers;
mod real;
mod scheduling;
mod scoring;
mod simulated;
mod stage;

use tenon_tests::control_plane::ControlPlane;

use self::real::Real;
use self::simulated::Simulated;
use self::stage::Stage;

type Case = fn(&mut dyn Stage);

/// The simulator goes first, and says what to wait for at each step on the real control plane.
fn compare(plane: &ControlPlane, cases: &[(&str, Case)]) {
    for (name, case) in cases {
        println!("{name}");
        let mut simulated = Simulated::default();
        case(&mut simulated);
        case(&mut Real::new(plane, simulated.into_answers()));
    }
}

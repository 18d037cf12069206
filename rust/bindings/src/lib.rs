//! `evenhand._core`. A binding converts its arguments, releases the GIL, calls the core and
//! converts back. The stubs are in `python/evenhand/_core/`.

use pyo3::prelude::*;

mod convert;
mod model;
mod model_lines;
mod stats;
mod text;
mod vectors;

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

#[pyfunction]
fn threads() -> usize {
    evenhand_core::parallel::threads()
}

#[pymodule]
fn _core(core: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = core.py();
    core.add_function(wrap_pyfunction!(threads, core)?)?;
    let parts: &[(&str, Register)] = &[
        ("model", model::register),
        ("stats", stats::register),
        ("text", text::register),
        ("vectors", vectors::register),
    ];
    for (name, register) in parts {
        let path = format!("evenhand._core.{name}");
        let part = PyModule::new(py, &path)?;
        register(&part)?;
        core.add(*name, &part)?;
        py.import("sys")?.getattr("modules")?.set_item(path, part)?;
    }
    Ok(())
}

//! Feeds the readers files with random changes. Each must give graphs or an error, and never panic.
//!
//! `MUTATIONS=20000` gives the long form. `FUZZ_SAMPLES=folder` names further files to start from.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use crate::dialects::{SAMPLES, tu_set};
use crate::scratch::Scratch;

const MOLECULES: [&str; 2] = [
    "name,smiles,x\nalanine,C[C@H](N)C(=O)O,1\nstilbene,c1ccccc1/C=C/c1ccccc1,2\n",
    "co\n\n\n  2  1  0  0  0  0  0  0  0  0999 V2000\n    0.0000    0.0000    0.0000 C   0  0\n    \
     1.0000    0.0000    0.0000 O   0  0\n  1  2  1  0\nM  CHG  1   2  -1\nM  END\n> <x>\n1\n\n$$$$\n",
];

fn mutated(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    const PIECES: &[&str] =
        &["\n", " ", ",", "\"", "0", "-1", "99999999999", "é", "#", "{", "}", "<", "~", "\\", "\t"];
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.choice([0, 1, 1, 4, 1000]).unwrap());
        let piece = match random.u8(..4) {
            0 => vec![random.u8(..); end - start],
            1 => bytes[random.usize(..=start)..start].to_vec(),
            2 => Vec::new(),
            _ => random.choice(PIECES).unwrap().bytes().collect(),
        };
        bytes.splice(start..end, piece);
    }
    bytes
}

fn rounds() -> usize {
    std::env::var("MUTATIONS").map_or(200, |rounds| rounds.parse().unwrap())
}

#[test]
fn mutated_bytes_never_panic() {
    let (scratch, mut random) = (tu_set(), Rng::with_seed(1));
    scratch.write("set.zip", "", &scratch.read("SET", "").unwrap().0).unwrap();
    let zip = std::fs::read(scratch.path("set.zip")).unwrap();
    let edges = scratch.text("SET/SET_A.txt");
    for _ in 0..rounds() {
        for sample in SAMPLES
            .iter()
            .chain(crate::exchange::SAMPLES)
            .map(|(text, _)| *text)
            .chain(MOLECULES)
            .map(str::as_bytes)
            .chain([&zip[..]])
        {
            scratch.put("data", mutated(sample, &mut random));
            let entries = [
                "",
                "",
                "",
                "header=true",
                "columns=a,b*",
                "columns=_,a",
                "nodes=@data",
                "format=smarts",
                "format=adjacency",
                "format=points",
            ];
            let entries = random.choice(entries).unwrap();
            drop((scratch.read("data", entries), scratch.table("data", entries, "source")));
        }
        drop(scratch.put("SET/SET_A.txt", mutated(edges.as_bytes(), &mut random)).read("SET", ""));
    }
}

/// The files keep their names, so each reaches the reader of its extension however it is changed.
#[test]
fn mutated_sample_files_never_panic() {
    let Some(folder) = std::env::var_os("FUZZ_SAMPLES") else {
        return eprintln!("skipped: FUZZ_SAMPLES names no folder");
    };
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, sample) = (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap());
        let (scratch, mut random) = (Scratch::new(), Rng::with_seed(1));
        for _ in 0..rounds() {
            let bytes = mutated(&sample, &mut random);
            let read = catch_unwind(AssertUnwindSafe(|| drop(scratch.put(&name, &bytes).read(&name, ""))));
            assert!(read.is_ok(), "{name}: {}", bytes.escape_ascii());
        }
    }
}

//! Molfiles and CXSMILES: substances keep their identity, and drawn queries are patterns.

use std::collections::BTreeSet;
use std::fmt::Write;

use hassedb_graph::Monitor;

use super::{canonical, drawing, molecule};
use crate::{Drawing, Molecule};

/// A molfile of version 2000. Atoms are `symbol` or `symbol,x,y,z`, and bonds `first,second,type,stereo,topology`.
fn v2000(atoms: &str, bonds: &str, properties: &str) -> String {
    let (atoms, bonds): (Vec<_>, Vec<_>) = (atoms.split(' ').collect(), bonds.split(' ').collect());
    let mut text = format!("\n\n{:3}{:3}  0  0  0  0  0  0  0  0999 V2000\n", atoms.len(), bonds.len());
    let fields = |text: &str| text.split(',').chain(["0"; 4]).map(str::to_owned).collect::<Vec<_>>();
    for it in atoms.into_iter().map(fields) {
        _ = writeln!(text, "{:>10}{:>10}{:>10} {:<3} 0  0  0{:>3}", it[1], it[2], it[3], it[0], it[4]);
    }
    for it in bonds.into_iter().map(fields) {
        _ = writeln!(text, "{:>3}{:>3}{:>3}{:>3}  0{:>3}", it[0], it[1], it[2], it[3], it[4]);
    }
    text + properties + "\nM  END\n"
}

/// A molfile of version 3000, whose entries are between `;`.
fn v3000(atoms: &str, bonds: &str, rest: &str) -> String {
    let numbered =
        |entries: &str| (1..).zip(entries.split(';')).map(|(n, it)| format!("{n} {it};")).collect::<String>();
    let [atom_count, bond_count] = [atoms, bonds].map(|entries| entries.split(';').count());
    let entries = format!(
        "BEGIN CTAB;COUNTS {atom_count} {bond_count} 0 0 0;BEGIN ATOM;{}END ATOM;BEGIN BOND;{}END BOND;{rest};END CTAB",
        numbered(atoms),
        numbered(bonds)
    );
    format!(
        "\n\n  0  0  0  0  0  0  0  0  0  0999 V3000\nM  V30 {}\nM  END\n",
        entries.replace(';', "\nM  V30 ")
    )
}

fn read(molfile: &str) -> Molecule {
    drawing(molfile).unwrap().to_molecule(&Monitor::default()).unwrap()
}

#[track_caller]
fn assert_is(molfile: &str, smiles: &str) {
    assert_eq!(read(molfile).canonical(&Monitor::default()).unwrap(), canonical(smiles));
}

#[test]
fn query_features_become_smarts() {
    let benzene = "1,2,2 2,3,1 3,4,2 4,5,1 5,6,2 6,1,1";
    let cases = [
        (v2000("L C", "1,2,1", "M  ALS   1  2 F Cl  Br  "), "[#17,#35]-[#6]"),
        (v2000("L C", "1,2,1", "  1 T    2   7   8"), "[!#7;!#8]-[#6]"),
        (v2000("A Q XH", "1,2,5 2,3,8", ""), "[!#1]-,=[!#6&!#1]~[#1,#9,#17,#35,#53,#85]"),
        (v2000("C O N", "1,2,1,0,1 1,3,7,0,2", ""), "[#6](-;@[#8])=,:;!@[#7]"),
        (v2000("C N", "1,2,1", "M  SUB  2   1  -2   2   6\nM  RBC  1   1  -1"), "[#6;D1;x0]-[#7;D{6-}]"),
        (v2000("C,0,0,0,1 N,0,0,0,3", "1,2,1", "M  CHG  1   2   1"), "[#6;h0]-[#7;h{2-};+1]"),
        (v2000("L C C C C C", benzene, "M  ALS   1  2 F C   N   "), "[#6,#7]:1:[#6]:[#6]:[#6]:[#6]:[#6]1"),
        (
            v3000("\"NOT [N,O]\" 0 0 0 0;C 0 0 0 0 RBCNT=4 HCOUNT=-1", "6 1 2 TOPO=1", ""),
            "[!#7;!#8]-,:;@[#6;x{4-};h0]",
        ),
    ];
    for (molfile, smarts) in cases {
        let drawing = drawing(&molfile).unwrap();
        assert!(drawing.is_query() && drawing.to_molecule(&Monitor::default()).is_err());
        assert_eq!(drawing.to_smarts().unwrap(), smarts);
    }
    let plain = drawing(&v2000("R# C H", "1,2,1 2,3,1", "M  RGP  1   1   2")).unwrap();
    assert_eq!((plain.is_query(), &*plain.to_smarts().unwrap()), (false, "[*]-[#6]-[#1]"));
    assert_eq!(
        Drawing::from_smiles("*C~O |$Q_e;;$,s:1:2|").unwrap().to_smarts().unwrap(),
        "[!#6&!#1]-[#6;D2]~[#8]"
    );
}

#[test]
fn stereo_groups_tell_substances_apart() {
    let distinct = |template: &str, blocks: &[&str]| {
        let hands = [["@", "@"], ["@", "@@"], ["@@", "@"], ["@@", "@@"]];
        let texts = hands.map(|[one, other]| template.replacen('?', one, 1).replacen('?', other, 1));
        let all = texts.iter().flat_map(|text| blocks.iter().map(move |block| format!("{text} |{block}|")));
        all.map(|text| canonical(&text)).collect::<BTreeSet<_>>().len()
    };
    let (threonine, tartaric) = ("C[C?H](O)[C?H](N)C(=O)O", "O[C?H](C(=O)O)[C?H](O)C(=O)O");
    assert_eq!(distinct(threonine, &["", "a:1,3"]), 4);
    assert_eq!(distinct(threonine, &["&1:1,3", "&7:3,1"]), 2);
    assert_eq!(distinct(threonine, &["&1:1,&2:3", "&2:1,&1:3"]), 1);
    assert_eq!(distinct(threonine, &["", "&1:1,3", "o1:1,3", "&1:1", "&1:1,o1:3"]), 4 + 2 + 2 + 2 + 1);
    assert_eq!(distinct(tartaric, &["", "&1:1,5"]), 4, "the meso form is its own mirror image");
}

#[test]
fn atropisomers_stay_apart() {
    let biaryl = |block: &str| canonical(&format!("Cc1cccc(F)c1-c1c(Cl)cccc1O |{block}|"));
    let [plain, one, other, racemate] = ["", "wU:7.6", "wD:7.6", "wU:7.6,&1:7"].map(biaryl);
    assert_eq!(BTreeSet::from([&plain, &one, &other, &racemate]).len(), 4);
    assert_eq!([biaryl("wD:7.7"), biaryl("wD:7.6,&2:8"), canonical(&one)], [one.clone(), racemate, one]);
    assert_eq!(canonical("Fc1cccc(F)c1-c1c(Cl)cccc1O |wU:7.6|"), canonical("Fc1cccc(F)c1-c1c(Cl)cccc1O"));
}

#[test]
fn substances_survive_writing() {
    let monitor = &Monitor::default();
    let long = format!(
        "C{}O |&1:{}|",
        "[C@H](F)".repeat(40),
        (0..40).map(|it| (1 + 2 * it).to_string()).collect::<Vec<_>>().join(",")
    );
    for text in [
        "C[C@H](O)[C@@H](N)[C@H](F)Cl |a:1,o2:3,&1:5|",
        "N~[Pt]1~NCC1 |Z:0,1|",
        "[2*]C[C@H](N)O~[Na] |Z:4,&1:2|",
        "[1*]CO",
        "Cc1cccc(F)c1-c1c(Cl)cccc1O |wU:7.6,o1:7|",
        &long,
    ] {
        let (molecule, expected) = (molecule(text), canonical(text));
        assert_eq!(canonical(&molecule.to_smiles().text), expected);
        assert_eq!(Molecule::from_graph(&molecule.to_graph()).unwrap().canonical(monitor).unwrap(), expected);
        let (molfile, is_faithful) = molecule.to_molfile(None, monitor).unwrap();
        assert_eq!(is_faithful, cfg!(feature = "depiction") || !molecule.has_centres(), "{text}");
        if is_faithful {
            assert_is(&molfile, text);
        }
    }
}

#[test]
fn cxsmiles_blocks_are_applied() {
    let pairs = [
        ("CCCC |^1:1|", "C[CH]CC"),
        ("C1CC1[Pt]N |C:4.4|", "C1CC1[Pt]<-[NH3]"),
        ("CC(N)O |(0,1.5,;0,0,;-1.3,-0.75,;1.3,-0.75,),wU:1.0|", "C[C@H](N)O"),
        ("C[C@H](N)O |w:1.0|", "CC(N)O"),
        ("C1CCCC=CCC1 |t:4|", "C1CCC/C=C/CC1"),
        ("C/C=C/C |ctu:1|", "CC=CC"),
        ("*CO |$_R2;;$,atomProp:1.a.b,r|", "[2*]CO"),
    ];
    pairs
        .into_iter()
        .for_each(|(extended, plain)| assert_eq!(canonical(extended), canonical(plain), "{extended}"));
    for (text, cause) in [
        ("CCOC |Sg:n:1,2::ht|", "polymer"),
        ("CC |^1:2|", "no atom"),
        ("CC |u:0|", "pattern"),
        ("CC |x:1|", "not known"),
    ] {
        assert!(Molecule::from_smiles(text).unwrap_err().to_string().contains(cause), "{text}");
    }
}

#[test]
fn what_completes_a_molfile_is_read() {
    let data = |field: &str, value: &str| {
        format!("M  STY  1   1 DAT\nM  SAL   1  1   1\nM  SDT   1 {field}\nM  SED   1 {value}")
    };
    assert_is(
        &v2000("N N C C C", "1,2,4 2,3,4 3,4,4 4,5,4 5,1,4", &data("MRV_IMPLICIT_H", "IMPL_H1")),
        "c1cn[nH]c1",
    );
    assert_is(&v2000("N Pt", "1,2,8", &data("MRV_COORDINATE_BOND_TYPE", "1")), "[NH3]->[Pt]");
    let zero = "M  ZBO  1   1   0\nM  ZCH  1   2   2\nM  HYD  1   1   2\nM  CHG  1   1  -1";
    assert_is(&v2000("N Pt", "1,2,1", zero), "[NH2-]~[Pt+2] |Z:0|");
    assert_is(&v2000("R# C R3", "1,2,1 2,3,1", "A    2\nM  CHG  1   2   1\nM  RGP  1   1   2"), "[2*]C[3*]");
    let refused = [
        (v2000("C O N", "1,2,1", "  2  3  1  0"), "as the counts say"),
        (v2000("C O", "1,2,1", "M  STY  1   1 SRU"), "polymer"),
        (v3000("C 0 0 0 0;O 0 0 0 0", "1 1 2", "BEGIN SGROUP;1 COP 0 ATOMS=(1 1);END SGROUP"), "polymer"),
        (v3000("* 0 0 0 0;O 0 0 0 0", "1 1 2 ENDPTS=(2 1 2) ATTACH=ANY", ""), "several atoms"),
        (v2000("C O", "1,2,1", "M  LIN  1   1   3   2   2"), "link node"),
    ];
    for (molfile, cause) in refused {
        assert!(drawing(&molfile).unwrap_err().to_string().contains(cause), "{molfile}");
    }
}

#[test]
fn a_drawing_has_no_false_stereochemistry() {
    let centre = "C,0,0 N,-1.5,0 Cl,0,1.5 C,1,-1";
    assert!(read(&v2000(centre, "1,2,1 1,3,1,1 1,4,1,1", "")).has_centres());
    assert_is(&v2000(centre, "1,2,1 1,3,1,6 1,4,1,1", ""), "CC(N)Cl");
    assert_is(&v2000(centre, "1,2,1 1,3,1,4 1,4,1,1", ""), "CC(N)Cl");
    let butene = "C,0,0 C,1,1 C,2,1 C,3,2";
    assert_is(&v2000(butene, "1,2,1 2,3,2 3,4,1", ""), "C/C=C/C");
    for bonds in ["1,2,1,4 2,3,2 3,4,1", "2,1,1,4 2,3,2 3,4,1", "1,2,1 2,3,2,3 3,4,1"] {
        assert_is(&v2000(butene, bonds, ""), "CC=CC");
    }
    let square = "Pt,0,0,1 F,2,0,1.2 Cl,0,2,0.8 Br,-2,0,1.2 I,0,-2,0.8";
    assert_is(&v2000(square, "1,2,1 1,3,1 1,4,1 1,5,1", ""), "F[Pt@SP1](Cl)(Br)I");
    assert_eq!(canonical("Cl[Pt@SP1](Cl)(Cl)N"), canonical("Cl[Pt](Cl)(Cl)N"));
    assert_is(&v2000("C,0,0 C,1,1 C,1,-1 N,-1,0 H,-2,1", "1,2,1 1,3,1 1,4,2 4,5,1", ""), "CC(C)=N");
    assert_is(&v2000("N,0,0,0 C,1,0,0 O,0,1,0 C,0,0,1", "1,2,1 1,3,1 2,3,1 1,4,1", ""), "CN1CO1");
    assert_eq!(canonical("N[C@]12C[C@H]3C[C@H](C[C@H](C3)C1)C2"), canonical("NC12CC3CC(CC(C3)C1)C2"));
    assert_eq!(canonical("O[C@H]1C[C@H]2CC[C@@H]1CC2"), canonical("O[C@H]1CC2CCC1CC2"));

    let unknown = read(&v2000("C,0,0,0 F,1,0,0 O,0,1,0 N,0,0,1", "1,2,1,4 1,3,1 1,4,1", ""));
    assert_is(&unknown.to_molfile(None, &Monitor::default()).unwrap().0, "NC(O)F");
}

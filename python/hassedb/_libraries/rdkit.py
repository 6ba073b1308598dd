"""RDKit's molecules, by way of SMILES, so that they are perceived as an imported file would be."""

from collections.abc import Iterable
from typing import Any

from .._convert import library
from .._native import Graph
from ..errors import DataError
from . import as_columns, own_attributes, records

Chem = library("rdkit.Chem")

AXES = ("x", "y", "z")
# The properties that SMILES and conformers carry.
CARRIED = {"hydrogens", "charge", "isotope", "chirality", "stereo_group", "atom_map"}
CARRIED |= {"donor", "geometry", *AXES}
CHIRAL_FLAG = "_MolFileChiralFlag"
INDEX = "_hassedb_index"


def _properties(holder: Any) -> dict[str, Any]:
    """The public ones. Text stays text, even if it spells a number."""
    if not holder.GetPropNames():
        return {}
    found = holder.GetPropsAsDict(False, False, autoConvertStrings=False)
    found.pop("molAtomMapNumber", None)
    return {key: value for key, value in found.items() if not key.startswith("_")}


def _without_hydrogens(molecule: Any) -> tuple[Any, list[int]]:
    """The molecule with its hydrogens folded, and the index that each atom had."""
    if molecule.GetNumHeavyAtoms() == molecule.GetNumAtoms():
        return molecule, list(range(molecule.GetNumAtoms()))
    marked = Chem.Mol(molecule)
    for atom in marked.GetAtoms():
        atom.SetIntProp(INDEX, atom.GetIdx())
    folded = Chem.RemoveHs(marked, sanitize=False)
    return folded, [atom.GetIntProp(INDEX) for atom in folded.GetAtoms()]


def _is_pattern(molecule: Any) -> bool:
    """RDKit leaves a query on a bond of order zero that it has read from a CXSMILES."""
    bonds = (bond for bond in molecule.GetBonds() if bond.GetBondType() != Chem.BondType.ZERO)
    return any(part.HasQuery() for part in (*molecule.GetAtoms(), *bonds))


def _smiles(molecule: Any) -> str:
    """The SMILES, with a CXSMILES block where that changes what it means."""
    settings, fields = Chem.SmilesWriteParams(), Chem.CXSmilesFields
    settings.canonical = False
    # The rest either counts, as stereo groups do, or leads to a refusal, as a polymer does.
    remarks = fields.CX_ATOM_PROPS | fields.CX_ATOM_LABELS | fields.CX_MOLFILE_VALUES
    remarks |= fields.CX_SGROUPS | fields.CX_RADICALS | fields.CX_BOND_CFG
    return str(Chem.MolToCXSmiles(molecule, settings, fields.CX_ALL_BUT_COORDS & ~remarks))


def _order(molecule: Any, graph: Graph) -> list[int]:
    """The atom that each node of a molecule's graph was read from."""
    # Only this call leaves the order of the text on the molecule.
    Chem.MolToSmiles(molecule, canonical=False)
    words = molecule.GetProp("_smilesAtomOutputOrder")[1:-1].split(",")
    order = [int(word) for word in words if word]
    if len(order) != graph.node_count and "H" not in graph.node_labels:
        # RDKit keeps more hydrogens as atoms, such as those of an abbreviation.
        order = [atom for atom in order if molecule.GetAtomWithIdx(atom).GetAtomicNum() != 1]
    if len(order) != graph.node_count:
        raise DataError(f"RDKit keeps other hydrogens of {graph.properties['smiles']} as atoms")
    return order


def read(molecule: Any, node_label: str, edge_label: str, directed: bool | None) -> Graph:
    if directed:
        raise DataError("`directed=True` is given, but a molecule is undirected")
    own = _properties(molecule)
    if molecule.HasProp("_Name") and molecule.GetProp("_Name"):
        own["name"] = molecule.GetProp("_Name")
    if molecule.HasQuery() and _is_pattern(molecule):
        graph, names, of_nodes, of_edges = (
            Graph.from_smarts(Chem.MolToSmarts(molecule)),
            None,
            {},
            {},
        )
    else:
        molecule, indices = _without_hydrogens(molecule)
        graph = Graph.from_smiles(_smiles(molecule))
        order = _order(molecule, graph)
        if molecule.HasProp(CHIRAL_FLAG):
            is_chiral = bool(molecule.GetIntProp(CHIRAL_FLAG))
            if is_chiral or "chirality" in graph.node_properties:
                own["chiral_flag"] = is_chiral
        names = [indices[atom] for atom in order]
        of_nodes = as_columns(_properties(molecule.GetAtomWithIdx(atom)) for atom in order)
        bonds = (molecule.GetBondBetweenAtoms(order[a], order[b]) for a, b in graph.edges)
        of_edges = as_columns(map(_properties, bonds))
        if molecule.GetNumConformers():
            of_nodes.update(zip(AXES, molecule.GetConformer().GetPositions()[order].T, strict=True))
    return Graph(
        graph.node_count if names is None else names,
        graph.edges,
        node_labels=graph.node_labels,
        edge_labels=graph.edge_labels,
        properties=own_attributes(graph) | own,
        node_properties=of_nodes | graph.node_properties,
        edge_properties=of_edges | graph.edge_properties,
    )


def _set(holders: Iterable[Any], values: list[dict[str, Any]], carried: set[str]) -> None:
    setters = {bool: "SetBoolProp", float: "SetDoubleProp"}
    for holder, record in zip(holders, values, strict=True):
        for key in record.keys() - carried:
            value = record[key]
            if type(value) is int and abs(value) < 2**31:
                holder.SetIntProp(key, value)
            elif type(value) in setters:
                getattr(holder, setters[type(value)])(key, value)
            else:
                holder.SetProp(key, str(value))


def write(graph: Graph) -> Any:
    own, of_nodes = graph.properties, graph.node_properties
    if graph.smarts is None:
        molecule = _molecule(graph, of_nodes)
    elif (molecule := Chem.MolFromSmarts(graph.smarts)) is None:
        raise DataError(f"RDKit does not accept the pattern {graph.smarts}")
    if isinstance(own.get("chiral_flag"), bool):
        own[CHIRAL_FLAG] = int(own.pop("chiral_flag"))
    if "name" in own:
        own["_Name"] = str(own.pop("name"))
    _set([molecule], [own], set())
    return molecule


def _renumbered(molecule: Any, indices: list[int], may_have_axes: bool) -> Any:
    """RDKit tells an atropisomer by the lowest neighbours of its axis, and renumbers it wrongly."""
    turns = [Chem.BondStereo.STEREOATROPCW, Chem.BondStereo.STEREOATROPCCW]
    for bond in molecule.GetBonds() if may_have_axes else ():
        if bond.GetStereo() not in turns:
            continue
        ends = {bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()}
        for end in ends:
            around = {it.GetIdx() for it in molecule.GetAtomWithIdx(end).GetNeighbors()} - ends
            if min(around) != min(around, key=indices.__getitem__):
                bond.SetStereo(turns[1 - turns.index(bond.GetStereo())])
    return Chem.RenumberAtoms(molecule, sorted(range(len(indices)), key=indices.__getitem__))


def _molecule(graph: Graph, of_nodes: dict[str, list[Any]]) -> Any:
    (smiles, order), settings = graph._spelling(), Chem.SmilesParserParams()
    settings.removeHs = False
    # The block gives these bonds order zero. As `~` they would also be queries.
    if (molecule := Chem.MolFromSmiles(smiles.replace("~", "-"), settings)) is None:
        raise DataError(f"RDKit does not accept the molecule {smiles}")
    if not order:
        return molecule
    # Atoms get back the indices that they came with, and otherwise their ids.
    names, ids = graph.nodes, range(len(order))
    indices = names if set(names) == set(ids) else list(ids)
    molecule = _renumbered(molecule, [indices[node] for node in order], "|" in smiles)
    _set(map(molecule.GetAtomWithIdx, indices), records(of_nodes, len(order)), CARRIED)
    bonds = (molecule.GetBondBetweenAtoms(indices[a], indices[b]) for a, b in graph.edges)
    _set(bonds, records(graph.edge_properties, graph.edge_count), CARRIED)
    if all(None not in of_nodes.get(axis, [None]) for axis in AXES):
        conformer = Chem.Conformer(len(order))
        for index, *point in zip(indices, *(of_nodes[axis] for axis in AXES), strict=True):
            conformer.SetAtomPosition(index, point)
        conformer.Set3D(any(of_nodes["z"]))
        molecule.AddConformer(conformer)
    return molecule

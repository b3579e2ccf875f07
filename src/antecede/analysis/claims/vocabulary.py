"""The language of claims, as against that of data sheets and papers."""

from antecede.documents.empty_words import EMPTY_WORDS

_JOINING_WORDS = """
    able acts adjacent aforementioned approximately assembly associated attached causing characterised characterized
    combination comprise connected consist consisting consists constructed corresponding coupled define defines defining
    desired disposed effective essentially following formed forming fourth generally given group improved improvement
    inside located mechanism member mounted operable operably operative operatively part parts portion portions
    positioned predetermined preferably preselected recited selected situated step steps substantially suitable
    therebetween therefrom thereon therethrough therewith type unit
"""
SILENT = EMPTY_WORDS | frozenset(_JOINING_WORDS.split())

# A line is the general word that claims prefer, and the everyday ones for the same thing, in any field.
KINDRED = """
    housing casing enclosure shell chassis cabinet body
    opening aperture hole orifice port vent perforation slot
    inlet intake
    outlet exit exhaust discharge
    conduit duct pipe tube hose passage passageway channel
    container receptacle reservoir tank vessel
    chamber cavity compartment
    cover lid cap closure
    handle grip handgrip
    fastener screw bolt rivet clip
    support bracket holder stand
    shaft axle spindle
    projection protrusion lug tab
    recess groove notch
    seal gasket
    layer film coating
    fan blower impeller
    flow stream airflow
    fluid liquid
    resilient elastic spring
    pivot pivotally pivotably hinge swivel
    removable detachable releasable releasably
    rotate rotatable rotatably rotary spin turn revolve
    draw pull suck
    portable handheld
    cable cord wire
    sensor detector sense detect measure monitor
    controller processor microcontroller microprocessor cpu computer
    memory storage store save
    display screen touchscreen
    image picture photo photograph
    transmit send sent
    receive obtain acquire
    determine calculate compute estimate
    generate produce create emit
    reduce decrease
    increase raise
    adjust regulate vary variable
    exceed surpass
    threshold limit
    notification alert alarm warning
    subject patient
    treat treatment therapy therapeutic
    inhibit suppress
    ultrasonic ultrasound
"""

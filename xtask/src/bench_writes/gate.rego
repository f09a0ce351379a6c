# TwinGuard-Lite's three checks, in the fastest form that we found: a bare yes or no.
# OPA keeps no state, so the request says who the person is and what they take.
package gate

partner := {"amiodarone": "digoxin", "digoxin": "amiodarone", "warfarin": "apixaban", "apixaban": "warfarin"}

default decision := false

decision if {
	input.write.origin == "ehr"
	input.write.patient == input.person
	not contradiction
}

contradiction if {
	some word in split(lower(input.write.drug), " ")
	partner[word] in input.taking
}
